"""Has Kernel Tuner search product.cuh whole, with results checked. Prints each size's winner."""

import json
import sys
from pathlib import Path

import kernel_tuner
import numpy as np


def winner(space: dict[str, list[int]], m: int, n: int, k: int) -> dict[str, int]:
    random = np.random.default_rng(0)
    a, b = (random.uniform(-1, 1, shape).astype(np.float32) for shape in ((m, k), (k, n)))
    # Its parameters become macros, so they must not be called like the source's variables.
    results, _ = kernel_tuner.tune_kernel(
        f"product<{', '.join(axis.upper() for axis in space)}>",
        Path(__file__).with_name("product.cuh").read_text(),
        (n, m),
        [a, b, np.zeros((m, n), np.float32), *map(np.int32, (m, n, k))],
        {axis.upper(): values for axis, values in space.items()},
        grid_div_x=["THREADS_X", "COLUMNS"],
        grid_div_y=["THREADS_Y", "ROWS"],
        block_size_names=["THREADS_X", "THREADS_Y"],
        answer=[None, None, a @ b, None, None, None],
        atol=1e-3,
        lang="cupy",
        quiet=True,
    )
    best = min(results, key=lambda each: each["time"])
    return {axis: best[axis.upper()] for axis in space}


if __name__ == "__main__":
    space, sizes = json.loads(sys.argv[1])
    print(json.dumps([winner(space, **each) for each in sizes]))
