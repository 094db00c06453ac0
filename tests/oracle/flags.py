"""Gives random sets of flags to plain nvcc and to kernpack, and compares what the kernel becomes.

The kernel stores a number for each macro and header, and uses each kind of math instruction. The
flags reach kernpack on its command line or in the manifest, and through nvcc's two variables.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MACROS = ["A", "B", "NDEBUG", "_C"]
FOLDERS = ["one", "two", "three"]
KERNEL = (
    "#if __has_include(<which.h>)\n#include <which.h>\n#endif\n"
    "__global__ void k(volatile int* out, float* v) {\n"
    + "".join(
        f"#ifdef {name}\n  out[{i}] = {i + 1}000000 + sum({name});\n#endif\n"
        for i, name in enumerate([*MACROS, "WHICH", "FORCED"])
    )
    + "  v[0] = sinf(v[1]);\n  v[2] = v[3] / v[4];\n  v[5] = sqrtf(v[6]);\n"
    "  v[7] = v[8] * v[9] + v[10];\n}\n"
)
SUM = "__device__ constexpr int sum(int a, int b = 0) { return a + 100 * b; }\n"


def spelled(choose, short, long, value):
    joined = [[f"{short}{value}"]] if len(short) == 2 else []
    return choose.choice(
        [[short, value], [long, value], [f"{short}={value}"], [f"{long}={value}"], *joined]
    )


def random_flag(choose):
    def several(items):
        return choose.sample(items, choose.choice([1, 1, 2]))

    kind = choose.randrange(10)
    if kind < 3:
        values = ["", "=3", "=7", "=11"]
        macros = ",".join(name + choose.choice(values) for name in several(MACROS))
        return spelled(choose, "-D", "--define-macro", macros)
    if kind == 3:
        return spelled(choose, "-U", "--undefine-macro", ",".join(several(MACROS)))
    if kind == 4:
        return spelled(choose, "-I", "--include-path", ",".join(several(FOLDERS)))
    if kind == 5:
        return spelled(choose, "-isystem", "--system-include", ",".join(several(FOLDERS)))
    if kind == 6:
        return spelled(choose, "-include", "--pre-include", "forced.h")
    if kind == 7:
        return choose.choice([["--use_fast_math"], ["-Xfatbin", "-compress-all"], ["-O3"]])
    name = choose.choice(["ftz", "prec-div", "prec-sqrt", "fmad"])
    return spelled(choose, f"-{name}", f"--{name}", choose.choice(["true", "false"]))


def random_flags(choose, most):
    return [word for _ in range(choose.randint(0, most)) for word in random_flag(choose)]


def traits(ptx):
    """The numbers and math instructions, and whether the last line is fused."""
    numbers = re.findall(r"\b[1-6]00\d{4}\b", ptx)
    math = re.findall(r"\b(?:sin|div|sqrt)\.[a-z.]*f32", ptx)
    return sorted({*numbers, *math}), bool(
        re.search(r"\bfma\.rn(\.ftz)?\.f32", ptx.split("sqrt")[-1])
    )


def difference(arguments, seed):
    choose = random.Random(seed)
    flags = random_flags(choose, 7)
    in_file = random_flags(choose, 2)
    if in_file:
        flags = [*flags, "--options-file", "flags.txt", *random_flags(choose, 2)]
    environment = {
        **os.environ,
        "KERNPACK_CACHE_SIZE": "0",
        "NVCC_PREPEND_FLAGS": " ".join(random_flags(choose, 2)),
        "NVCC_APPEND_FLAGS": " ".join(random_flags(choose, 2)),
    }
    manifest = {"package": "p", "forms": "lto", "kernels": {"k": {"sources": "k.cu"}}}
    given = [f"--nvcc-flag={word}" for word in flags]
    if seed % 2 == 1 and flags:
        manifest["options"], given = {"nvcc_flags": flags}, []
        # There it stands for all four flags, as docs/manifest.md says.
        if "--use_fast_math" in flags + in_file:
            flags = ["-ftz=true", "-prec-div=false", "-prec-sqrt=false", "-fmad=true", *flags]
    files = {
        "k.cu": SUM + KERNEL,
        "m.yaml": json.dumps(manifest),
        "flags.txt": "\n".join(in_file),
        "forced.h": "#pragma once\n#ifdef A\n#define FORCED 1\n#else\n#define FORCED 2\n#endif\n",
        **{f"{name}/which.h": f"#define WHICH {i}\n" for i, name in enumerate(FOLDERS)},
    }
    kernpack = arguments.kernpack.resolve()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        for command in (
            [arguments.nvcc, "-ptx", "k.cu", "-o", "plain.ptx", *flags],
            [kernpack, "build", "m.yaml", "-o", "p", "--nvcc", arguments.nvcc, *given],
            [kernpack, "link", "p", "k", "--device", "7.5", "--emit", "ptx", "-o", "own.ptx"],
        ):
            run = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, check=False
            )
            if run.returncode != 0:
                return f"seed {seed}: {command} failed: {run.stderr}"
        plain, own = (traits(Path(folder, name).read_text()) for name in ("plain.ptx", "own.ptx"))
    if plain == own and plain[0]:
        return None
    around = [environment[f"NVCC_{end}_FLAGS"] for end in ("PREPEND", "APPEND")]
    return f"seed {seed}: {flags}, file {in_file}, around {around}\n  nvcc {plain}\n  ours {own}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernpack", type=Path, required=True)
    parser.add_argument("--nvcc", default="nvcc")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=16)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = [text for text in pool.map(lambda seed: difference(arguments, seed), seeds) if text]
    print(*found, f"{len(seeds) - len(found)} of {len(seeds)} sets of flags agree", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
