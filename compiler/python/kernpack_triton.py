"""Does what job.json in the given folder asks of Triton, and writes result.json beside it."""

import importlib
import json
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Any

OLDEST_TRITON = (3, 6)


def run(job: dict[str, Any]) -> dict[str, Any]:
    wanted = "triton>={}.{}".format(*OLDEST_TRITON)
    remedy = (
        f"Run `{sys.executable} -m pip install '{wanted}'`, or name another interpreter with "
        "--python, or KERNPACK_PYTHON in CMake"
    )
    try:
        version = importlib.import_module("triton").__version__
    except (ImportError, AttributeError) as error:
        return {"failure": f"Triton is needed, and cannot be imported ({error}). {remedy}"}
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_TRITON:
        return {"failure": f"Triton {version} is too old. {remedy}"}
    task = job["task"]
    result: dict[str, Any] = getattr(importlib.import_module(f"kernpack_triton_{task}"), task)(job)
    return result


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module=r"triton\.")
    # A source may read the arguments when it is imported.
    folder = Path(sys.argv.pop())
    asked = json.loads((folder / "job.json").read_text("utf-8"))
    (folder / "result.json").write_text(json.dumps(run(asked | {"folder": str(folder)})), "utf-8")
    # At exit Triton's bindings list the objects that its own caches still hold.
    sys.stdout.flush()
    os._exit(0)
