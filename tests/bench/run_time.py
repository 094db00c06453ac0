"""Measures look-ups, first uses and launches, on the packages that build_time.py leaves."""

import importlib.util
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import rivals
from jobs import CORES, Command, numbers, run
from rivals import HERE
from workspace import MANIFEST, REPEATS, VALUES, Bench


def compile_programs(bench: Bench) -> None:
    accessor = bench.folder / "accessor.cpp"
    run(
        [
            bench.kernpack,
            "cmake-step",
            "import",
            bench.folder / "lto/search.kernpack",
            "--external",
            "--source",
            accessor,
        ]
    )
    objects = rivals.build_plain_objects(bench.folder, bench.architecture)
    runtime = next(bench.prefix.glob("lib*/**/libkernpack_runtime.a"))
    common: Command = [
        "nvcc",
        "-O2",
        "-std=c++20",
        "-I",
        bench.folder,
        "-I",
        bench.prefix / "include",
    ]
    run(
        [
            *common,
            HERE / "measure.cpp",
            accessor,
            *objects,
            runtime,
            "-o",
            bench.folder / "measure",
        ]
    )
    libraries = Path(shutil.which("nvcc") or "").resolve().parents[1]
    linking = ["-lnvJitLink", f"-Xlinker=-rpath={libraries}/lib64:{libraries}/lib"]
    run([*common, HERE / "baseline.cpp", *linking, "-o", bench.folder / "baseline"])


def measure(
    bench: Bench, *arguments: str | Path, package: str = "lto", **settings: str | Path
) -> list[float]:
    environment = {
        "KERNPACK_PACKAGE_PATH": bench.folder / package,
        "KERNPACK_CACHE_DIR": bench.new_cache(),
    }
    return numbers([bench.folder / "measure", *arguments], {**environment, **settings})


def without_gpu(bench: Bench) -> None:
    add = bench.report.add
    one, many, allocations = measure(bench, "look-up")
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
        apart = pool.map(lambda _: measure(bench, "look-up-alone")[0], range(min(CORES, 16)))
    add(
        f"Warm typed look-up, {min(CORES, 16)} threads",
        many,
        "ns",
        "as many processes",
        median(apart),
    )
    add("Allocations in warm look-ups", allocations, "", under=1)
    (bench.folder / "tiny.cuh").write_text(
        "template <int A, int B> __global__ void tiny(int* p) { *p = A * *p + B; }\n"
    )
    axis = list(range(100))
    manifest = f"package: wide\naxes: {{a: {axis}, b: {axis}}}\nkernels:\n  tiny: {{sources: tiny.cuh, entry: 'tiny<$a, $b>', unit_size: 500}}\n"
    _, package = bench.build("wide", manifest, "--arch=75", "--forms=lto")
    add(
        "Opening 10,000 variants",
        median(measure(bench, "open", package)[0] for _ in range(REPEATS)),
        "ms",
        under=1,
    )


def first_uses(bench: Bench) -> None:
    add = bench.report.add
    inputs = [
        rivals.REFERENCE_SYMBOL,
        *(bench.folder / f"{name}.fatbin" for name in rivals.REFERENCE_INPUTS),
    ]
    baseline: Command = [bench.folder / "baseline", f"-arch=sm_{bench.architecture}", *inputs]
    values = ", ".join(value.replace("=", ": ") for value in VALUES)
    prelinked = MANIFEST.replace(
        "    uses:", f"    prelink: {{arch: {bench.architecture}, {values}}}\n    uses:"
    )
    bench.build("prelinked", prelinked, "--arch=75", "--forms=lto")
    bench.build("instant", MANIFEST, f"--arch={bench.architecture}", "--forms=lto,cubin")
    samples = []
    for _ in range(REPEATS):
        theirs, ours = {"CUDA_CACHE_PATH": bench.new_cache()}, bench.new_cache()
        samples.append(
            [
                *numbers(baseline, theirs),
                *numbers(baseline, theirs),
                *measure(bench, "first", KERNPACK_CACHE_DIR=ours),
                *measure(bench, "first", KERNPACK_CACHE_DIR=ours),
                *measure(bench, "first", package="default", KERNPACK_FORM="ptx"),
                *measure(bench, "first", package="prelinked"),
                *measure(bench, "instant", package="instant"),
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
    cubin = bench.folder / "floor.cubin"
    run(
        [
            bench.kernpack,
            "link",
            bench.folder / "lto/search.kernpack",
            "scan",
            *VALUES,
            "-o",
            cubin,
        ],
        {"KERNPACK_CACHE_SIZE": "0"},
    )
    floor = median(
        numbers([bench.folder / "baseline", cubin, rivals.REFERENCE_SYMBOL])[0]
        for _ in range(REPEATS)
    )
    add(
        "First use in a new process, cached",
        cached,
        "ms",
        "loading a cubin file",
        floor,
        at_most_times=1.4,
    )
    if importlib.util.find_spec("cuda") and importlib.util.find_spec("cuda.core"):
        core: Command = [sys.executable, HERE / "cuda_core_link.py", *inputs]
        times = [numbers(core, {"CUDA_CACHE_PATH": bench.new_cache()})[0] for _ in range(3)]
        add("First use, LTO route", lto, "ms", "cuda.core's Linker", median(times))


def launches(bench: Bench) -> None:
    add, rival = bench.report.add, "plain templates"
    times = measure(bench, "kernels")
    pairs = sorted(zip(times[::2], times[1::2], strict=True), key=lambda pair: pair[0] / pair[1])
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
    quick, quick_plain, full, full_plain = measure(bench, "stages", package="instant")
    add("Kernel time, instant start", quick, "ms", rival, quick_plain)
    add("Kernel time, after instant start", full, "ms", rival, full_plain, at_most_times=1.02)
    ours, theirs = measure(bench, "launch")
    add("Look-up and launch", 1000 * ours, "us", "`<<<>>>`", 1000 * theirs, at_most_times=1.03)
    temporary, kept = measure(bench, "callers")
    add("Launch with a temporary `Code`", 1000 * temporary, "us", "a kept one", 1000 * kept)
    add(
        "Prefetch of 64 kernels",
        measure(bench, "prefetch")[0],
        "ms",
        "one thread",
        measure(bench, "one-by-one")[0],
        times_less=8,
    )
