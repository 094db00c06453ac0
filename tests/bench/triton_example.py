"""Triton kernels from a package, beside Triton's own launch of the same configuration."""

import importlib.util
import json
import re
import statistics
import sys
from pathlib import Path

from jobs import run
from workspace import Bench

HERE = Path(__file__).parent
MANIFEST = HERE.parents[1] / "manifests" / "triton" / "tiles.yaml"


def measure(bench: Bench) -> None:
    missing = [
        name for name in ("kernpack", "torch", "triton") if not importlib.util.find_spec(name)
    ]
    if missing:
        print(f"Python lacks {', '.join(missing)}, so Triton's kernels are skipped.")
        return
    package = bench.folder / "tiles.kernpack"
    flags = ["--arch", bench.architecture, "--python", sys.executable]
    run([bench.kernpack, "build", MANIFEST, *flags, "-o", package])

    def timed(mode, package=package):
        cold = f"TRITON_CACHE_DIR={bench.new_cache()}"
        command = ["env", cold, sys.executable, HERE / "triton_cost.py", package, mode]
        return json.loads(run(command).output.splitlines()[-1])

    kernels = timed("kernels")
    for name, (ours, theirs, _) in kernels.items():
        bench.report.add(name, ours, "us", "Triton", theirs, at_most_times=1.02)
    plain = bench.folder / "plain.yaml"
    plain.write_text(re.sub(r" +specialize:\n( +- .*\n)+", "", MANIFEST.read_text()))
    run([bench.kernpack, "build", plain, "-I", MANIFEST.parent, *flags, "-o", f"{plain}.kernpack"])
    unsteered = timed("kernels", f"{plain}.kernpack")
    name, (ours, theirs, _) = max(unsteered.items(), key=lambda each: each[1][0] / each[1][1])
    bench.report.add(f"Without `specialize`, at worst ({name})", ours, "us", "Triton", theirs)
    differing = sum(count for _, _, count in kernels.values())
    bench.report.add("Results that differ from Triton's in any bit", differing, "", under=1)
    ours, theirs = (statistics.median(timed(m) for _ in range(3)) for m in ("kernpack", "triton"))
    bench.report.add(
        "Open and first call", ours, "ms", "Triton, cold cache", theirs, times_less=100
    )
    ours, theirs = timed("calls")
    bench.report.add("A Python call", ours, "us", "autotuned Triton", theirs, times_less=3)
