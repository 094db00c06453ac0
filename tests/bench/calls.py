"""What a call costs, from Python and from C++, beside the other ways to launch a small kernel."""

import importlib.util
import json
import statistics
import sys
from pathlib import Path

from jobs import run
from workspace import REPEATS, Bench

HERE = Path(__file__).parent
OPS = HERE.parents[1] / "manifests" / "ops"


def from_cpp(bench: Bench, package: Path) -> None:
    source, program = bench.folder / "ops.cpp", bench.folder / "call_cost"
    run([bench.kernpack, "cmake-step", "import", package, "--source", source])
    includes = ["-I", bench.prefix / "include", "-I", bench.folder]
    runtime = next(bench.prefix.glob("lib*/libkernpack_runtime.a"))
    run(
        [
            "nvcc",
            "-std=c++20",
            "-O2",
            *includes,
            HERE / "call_cost.cpp",
            source,
            runtime,
            "-o",
            program,
        ]
    )
    call, by_hand = map(float, run([program]).output.split())
    bench.report.add("A C++ call", call, "us", "look-up and launch", by_hand, at_most_times=1.03)


def in_python(bench: Bench, package: Path, *arguments: str) -> dict[str, float]:
    command = [sys.executable, HERE / "call_cost.py", package, bench.folder, *arguments]
    return dict(json.loads(run(command).output.splitlines()[-1]))


def from_python(bench: Bench, package: Path) -> None:
    warm = in_python(bench, package, "warm")
    for rival, most in (("`Tensor.add_`", 1), ("Triton", 0.5), ("apache-tvm-ffi", 1)):
        if rival not in warm:
            print(f"{rival} is not installed, so that comparison is skipped.")
            continue
        bench.report.add(
            "A Python call", warm["kernpack"], "us", rival, warm[rival], at_most_times=most
        )
    bench.report.add(
        "A Python call that allocates its result",
        warm["allocating"],
        "us",
        "`torch.add`",
        warm["add"],
    )
    # The warm run has filled Triton's cache.
    runs = [
        {**in_python(bench, package, "kernpack"), **in_python(bench, package, "triton")}
        for _ in range(REPEATS)
    ]
    ours, theirs = (
        statistics.median(each[name] for each in runs) for name in ("kernpack", "triton")
    )
    bench.report.add(
        "Import, open and first call", ours, "ms", "Triton, warm cache", theirs, times_less=20
    )


def measure(bench: Bench) -> None:
    package = bench.folder / "ops.kernpack"
    header = bench.folder / "ops" / "kernels.hpp"
    run([bench.kernpack, "build", OPS / "ops.yaml", "-o", package, "--header", header])
    from_cpp(bench, package)
    missing = [
        name for name in ("kernpack", "torch", "triton") if not importlib.util.find_spec(name)
    ]
    if missing:
        print(f"Python lacks {', '.join(missing)}, so its calls are skipped.")
    else:
        from_python(bench, package)
