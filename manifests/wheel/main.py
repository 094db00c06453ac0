"""Checks the installed wheel against PyTorch and CuPy, whichever are present. Needs a GPU."""

import importlib
import importlib.util
import sys
from typing import Any

import axpy


def agrees(framework: Any, dtype: str, **placement: str) -> bool:
    x = framework.arange(2_000_003, dtype=getattr(framework, dtype), **placement)
    y = framework.ones_like(x)
    axpy.axpy(2.0, x, y)
    return bool((y == 2 * x + 1).all())


def main() -> int:
    results = []
    for name, placement in (("torch", {"device": "cuda"}), ("cupy", {})):
        if importlib.util.find_spec(name) is None:
            print(f"{name}: not installed")
            continue
        for dtype in ("float32", "float64"):
            results.append(agrees(importlib.import_module(name), dtype, **placement))
            print(f"{name} {dtype}: {'right' if results[-1] else 'WRONG'}")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
