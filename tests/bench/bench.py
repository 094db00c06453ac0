"""Measures an installed kernpack beside the baseline and plain templates, in one run."""

import argparse
import tempfile
from pathlib import Path

import build_time
import calls
import disk_cache
import heavy
import run_time
import triton_example
import tuning
from workspace import Bench

WORKLOADS = ("search", "heavy", "calls", "tuning", "triton")


def search(bench: Bench) -> None:
    build_time.builds(bench)
    run_time.compile_programs(bench)
    run_time.without_gpu(bench)
    if bench.has_gpu:
        run_time.first_uses(bench)
        run_time.launches(bench)
    disk_cache.entries(bench)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where kernpack is installed")
    parser.add_argument(
        "--output", type=Path, required=True, help="the folder for the table, JSON and chart"
    )
    parser.add_argument(
        "--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, help="default: all"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.prefix.resolve(), Path(folder), arguments.output.resolve())
        if not bench.has_gpu:
            print("There is no GPU, so first uses, launches, calls, tuning and Triton are skipped.")
        try:
            if "search" in arguments.workloads:
                search(bench)
            if "heavy" in arguments.workloads:
                heavy.native_builds(bench)
                heavy.awkward_builds(bench)
                if bench.has_gpu:
                    heavy.runs(bench)
            if "calls" in arguments.workloads and bench.has_gpu:
                calls.measure(bench)
            if "tuning" in arguments.workloads and bench.has_gpu:
                tuning.measure(bench)
            if "triton" in arguments.workloads and bench.has_gpu:
                triton_example.measure(bench)
        finally:
            bench.report.write(arguments.output)
            print(bench.report.table())


if __name__ == "__main__":
    main()
