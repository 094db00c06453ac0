"""Measures an installed kernpack beside the baseline and plain templates, in one run."""

import argparse
import importlib.util
import itertools
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import rivals
from jobs import CORES, Command, Cost, numbers, run
from report import Report
from rivals import HERE, REFERENCE, WORKLOAD

REPEATS = 7
MANIFEST = (WORKLOAD / "search.yaml").read_text()
VALUES = [f"{axis}={value}" for axis, value in REFERENCE._asdict().items()]


class Bench:
    def __init__(self, prefix: Path, folder: Path) -> None:
        self.prefix, self.folder = prefix, folder
        self.kernpack = prefix / "bin" / "kernpack"
        self.caches = itertools.count()
        gpu = ""
        if shutil.which("nvidia-smi"):
            query = "--query-gpu=name,driver_version,compute_cap"
            gpu = run(["nvidia-smi", query, "--format=csv,noheader", "-i", "0"]).output.strip()
        self.has_gpu = bool(gpu)
        name, driver, capability = gpu.split(", ") if gpu else ("No GPU", "none", "9.0")
        self.architecture = capability.replace(".", "")
        release = run(["nvcc", "--version"]).output.split("release ")[1].split(",")[0]
        self.report = Report(f"{name}, driver {driver}, CUDA {release}, {CORES} cores.")

    def new_cache(self) -> Path:
        return self.folder / f"cache-{next(self.caches)}"

    def build(self, name: str, manifest: str, *flags: str | Path) -> tuple[Cost, Path]:
        folder = self.folder / name
        folder.mkdir(exist_ok=True)
        (folder / "search.yaml").write_text(manifest)
        package = folder / "search.kernpack"
        includes = ["-I", self.folder, "-I", WORKLOAD]
        return run(
            [self.kernpack, "build", folder / "search.yaml", *includes, "-o", package, *flags]
        ), package

    def builds(self) -> None:
        add = self.report.add
        header = self.folder / "search" / "kernels.hpp"
        rounds = [
            (
                rivals.build_baseline(self.folder),
                self.build("lto", MANIFEST, "--arch=75", "--forms=lto", "--header", header),
                self.build("default", MANIFEST, "--arch=75"),
            )
            for _ in range(3)
        ]
        theirs, ours, default = ([each[i][0] for each in rounds] for i in range(3))
        (_, their_bytes), (_, lto_package), (_, default_package) = rounds[0]
        their_cpu, our_cpu, default_cpu = (
            median(c.cpu for c in costs) for costs in (theirs, ours, default)
        )
        their_wall, our_wall = (median(c.wall for c in costs) for costs in (theirs, ours))
        size = lto_package.stat().st_size
        add("Build CPU, `FORMS lto`", our_cpu, "s", "baseline", their_cpu, times_less=12)
        add("Build CPU, default forms", default_cpu, "s", "baseline", their_cpu, times_less=6)
        add("Build wall time, `FORMS lto`", our_wall, "s", "baseline", their_wall, at_most_times=1)
        add("Package, `FORMS lto`", size, "bytes", "baseline", their_bytes, times_less=13)
        add(
            "Package, default forms",
            default_package.stat().st_size,
            "bytes",
            "baseline",
            their_bytes,
            times_less=3,
        )
        plain, plain_bytes = rivals.build_plain_share(self.folder, self.architecture)
        rival = "plain templates, 54 times one share"
        add("Build CPU, `FORMS lto`", our_cpu, "s", rival, 54 * plain.cpu)
        add("Package, `FORMS lto`", size, "bytes", rival, 54 * plain_bytes)
        self.scale(Cost(our_cpu, our_wall, ours[0].megabytes), lto_package)

    def link_time(self, package: Path, *more: str) -> float:
        command: Command = [
            self.kernpack,
            "link",
            package,
            "scan",
            *VALUES,
            *more,
            "--device",
            self.architecture,
            "-o",
            "/dev/null",
        ]
        return 1000 * median(
            run(command, {"KERNPACK_CACHE_SIZE": "0"}).wall for _ in range(REPEATS)
        )

    def scale(self, small: Cost, small_package: Path) -> None:
        """Ten times the variants. A template argument makes the code of each differ."""
        add = self.report.add
        kernel = (
            (WORKLOAD / "scan.cuh")
            .read_text()
            .replace("bool Ascending>", "bool Ascending, int Salt>")
        )
        (self.folder / "salted.cuh").write_text(
            kernel.replace("float sum = 0;", "float sum = Salt;")
        )
        manifest = MANIFEST.replace("scan.cuh", "salted.cuh").replace(
            "$ascending>", "$ascending, $salt>"
        )
        manifest = manifest.replace("  items:", f"  salt: {list(range(10))}\n  items:")
        small_link = self.link_time(small_package)
        cost, package = self.build("large", manifest, "--arch=75", "--forms=lto")
        name, rival = "480 variants", "48 variants"
        add(f"{name}: build CPU", cost.cpu, "s", rival, small.cpu, at_most_times=10)
        add(f"{name}: build wall time", cost.wall, "s", rival, small.wall)
        add(
            f"{name}: largest process",
            cost.megabytes,
            "MB",
            rival,
            small.megabytes,
            at_most_times=10,
        )
        add(
            f"{name}: link",
            self.link_time(package, "salt=0"),
            "ms",
            rival,
            small_link,
            at_most_times=1.25,
        )
        for size in (16, 160):
            sized = manifest.replace("    uses:", f"    unit_size: {size}\n    uses:")
            other, other_package = self.build(f"unit-{size}", sized, "--arch=75", "--forms=lto")
            name, rival = f"480 variants, `unit_size: {size}`", "the default"
            add(f"{name}: build CPU", other.cpu, "s", rival, cost.cpu)
            add(f"{name}: build wall time", other.wall, "s", rival, cost.wall)
            add(
                f"{name}: package",
                other_package.stat().st_size,
                "bytes",
                rival,
                package.stat().st_size,
            )
            add(
                f"{name}: link",
                self.link_time(other_package, "salt=0"),
                "ms",
                "48 variants",
                small_link,
            )

    def compile_programs(self) -> None:
        accessor = self.folder / "accessor.cpp"
        run(
            [
                self.kernpack,
                "cmake-step",
                "import",
                self.folder / "lto/search.kernpack",
                "--external",
                "--source",
                accessor,
            ]
        )
        objects = rivals.build_plain_objects(self.folder, self.architecture)
        runtime = next(self.prefix.glob("lib*/**/libkernpack_runtime.a"))
        common: Command = [
            "nvcc",
            "-O2",
            "-std=c++20",
            "-I",
            self.folder,
            "-I",
            self.prefix / "include",
        ]
        run(
            [
                *common,
                HERE / "measure.cpp",
                accessor,
                *objects,
                runtime,
                "-o",
                self.folder / "measure",
            ]
        )
        libraries = Path(shutil.which("nvcc") or "").resolve().parents[1]
        linking = ["-lnvJitLink", f"-Xlinker=-rpath={libraries}/lib64:{libraries}/lib"]
        run([*common, HERE / "baseline.cpp", *linking, "-o", self.folder / "baseline"])

    def measure(
        self, *arguments: str | Path, package: str = "lto", **settings: str | Path
    ) -> list[float]:
        environment = {
            "KERNPACK_PACKAGE_PATH": self.folder / package,
            "KERNPACK_CACHE_DIR": self.new_cache(),
        }
        return numbers([self.folder / "measure", *arguments], {**environment, **settings})

    def without_gpu(self) -> None:
        add = self.report.add
        one, many, allocations = self.measure("look-up")
        add("Warm typed look-up", one, "ns", under=20)
        add(
            f"Warm typed look-up, {min(CORES, 16)} threads",
            many,
            "ns",
            "one thread",
            one,
            at_most_times=1.05,
        )
        # Processes share nothing, so this shows what the hardware's own threads cost.
        with ThreadPoolExecutor(16) as pool:
            apart = pool.map(lambda _: self.measure("look-up-alone")[0], range(min(CORES, 16)))
        add(
            f"Warm typed look-up, {min(CORES, 16)} threads",
            many,
            "ns",
            "as many processes",
            median(apart),
        )
        add("Allocations in warm look-ups", allocations, "", under=1)
        (self.folder / "tiny.cuh").write_text(
            "template <int A, int B> __global__ void tiny(int* p) { *p = A * *p + B; }\n"
        )
        axis = list(range(100))
        manifest = f"package: wide\naxes: {{a: {axis}, b: {axis}}}\nkernels:\n  tiny: {{sources: tiny.cuh, entry: 'tiny<$a, $b>', unit_size: 500}}\n"
        _, package = self.build("wide", manifest, "--arch=75", "--forms=lto")
        add(
            "Opening 10,000 variants",
            median(self.measure("open", package)[0] for _ in range(REPEATS)),
            "ms",
            under=1,
        )

    def first_uses(self) -> None:
        add = self.report.add
        inputs = [
            rivals.REFERENCE_SYMBOL,
            *(self.folder / f"{name}.fatbin" for name in rivals.REFERENCE_INPUTS),
        ]
        baseline: Command = [self.folder / "baseline", f"-arch=sm_{self.architecture}", *inputs]
        values = ", ".join(value.replace("=", ": ") for value in VALUES)
        prelinked = MANIFEST.replace(
            "    uses:", f"    prelink: {{arch: {self.architecture}, {values}}}\n    uses:"
        )
        self.build("prelinked", prelinked, "--arch=75", "--forms=lto")
        self.build("instant", MANIFEST, f"--arch={self.architecture}", "--forms=lto,cubin")
        samples = []
        for _ in range(REPEATS):
            theirs, ours = {"CUDA_CACHE_PATH": self.new_cache()}, self.new_cache()
            samples.append(
                [
                    *numbers(baseline, theirs),
                    *numbers(baseline, theirs),
                    *self.measure("first", KERNPACK_CACHE_DIR=ours),
                    *self.measure("first", KERNPACK_CACHE_DIR=ours),
                    *self.measure("first", package="default", KERNPACK_FORM="ptx"),
                    *self.measure("first", package="prelinked"),
                    *self.measure("instant", package="instant"),
                ]
            )
        cold, warm, lto, cached, ptx, prelink, instant = (
            median(column) for column in zip(*samples, strict=True)
        )
        add("First use, LTO route", lto, "ms", "baseline", cold, at_most_times=1.1)
        add("First use, PTX route", ptx, "ms", "baseline", cold, at_most_times=1.3)
        add("First use in a new process, cached", cached, "ms", "baseline", warm, times_less=15)
        add("First use in a new process, prelinked", prelink, "ms", "baseline", warm, times_less=15)
        add("First use, instant start", instant, "ms", "baseline", cold, times_less=50)
        cubin = self.folder / "floor.cubin"
        run(
            [
                self.kernpack,
                "link",
                self.folder / "lto/search.kernpack",
                "scan",
                *VALUES,
                "-o",
                cubin,
            ],
            {"KERNPACK_CACHE_SIZE": "0"},
        )
        floor = median(
            numbers([self.folder / "baseline", cubin, rivals.REFERENCE_SYMBOL])[0]
            for _ in range(REPEATS)
        )
        add("First use in a new process, cached", cached, "ms", "loading a cubin file", floor)
        if importlib.util.find_spec("cuda") and importlib.util.find_spec("cuda.core"):
            core: Command = [sys.executable, HERE / "cuda_core_link.py", *inputs]
            times = [numbers(core, {"CUDA_CACHE_PATH": self.new_cache()})[0] for _ in range(3)]
            add("First use, LTO route", lto, "ms", "cuda.core's Linker", median(times))

    def launches(self) -> None:
        add, rival = self.report.add, "plain templates"
        times = self.measure("kernels")
        pairs = sorted(
            zip(times[::2], times[1::2], strict=True), key=lambda pair: pair[0] / pair[1]
        )
        add(
            "Kernel time, sum of 20 combinations",
            sum(times[::2]),
            "ms",
            rival,
            sum(times[1::2]),
            at_most_times=1.02,
        )
        add(
            "Kernel time, worst of the 20",
            pairs[-1][0],
            "ms",
            rival,
            pairs[-1][1],
            at_most_times=1.02,
        )
        quick, quick_plain, full, full_plain = self.measure("stages", package="instant")
        add("Kernel time, instant start", quick, "ms", rival, quick_plain)
        add("Kernel time, after instant start", full, "ms", rival, full_plain, at_most_times=1.02)
        ours, theirs = self.measure("launch")
        add("Look-up and launch", 1000 * ours, "us", "`<<<>>>`", 1000 * theirs, at_most_times=1.03)
        add(
            "Prefetch of 64 kernels",
            self.measure("prefetch")[0],
            "ms",
            "one thread",
            self.measure("one-by-one")[0],
            times_less=8,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where kernpack is installed")
    parser.add_argument(
        "--output", type=Path, required=True, help="the folder for the table, JSON and chart"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.prefix.resolve(), Path(folder))
        try:
            bench.builds()
            bench.compile_programs()
            bench.without_gpu()
            if bench.has_gpu:
                bench.first_uses()
                bench.launches()
            else:
                print("There is no GPU, so first uses and launches are skipped.")
        finally:
            bench.report.write(arguments.output)
            print(bench.report.table())


if __name__ == "__main__":
    main()
