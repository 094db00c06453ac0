"""Measures heavy kernels, and sources that are costly to package, beside one run of plain nvcc."""

import itertools
import random
import struct
from pathlib import Path
from statistics import median

from jobs import Command, Cost, numbers, run, run_all
from rivals import HERE
from workspace import REPEATS, Bench

RIVAL = "plain nvcc"
SIX = ("75-real", "80-real", "86-real", "89-real", "90-real", "120")
# Like the list that ggml ships.
HALF_AS_PTX = ("75-virtual", "80-virtual", "86-real", "89-real", "90-virtual", "120-real")
FORMATS = ("Q4", "Q5", "Q8", "F16")
Shape = tuple[int, int, str, str]
FAMILY: list[Shape] = [(128, 2, key, value) for key in FORMATS for value in FORMATS]
HEAVIEST: Shape = (256, 4, "Q5", "Q4")
SHAPES: list[Shape] = [
    (size, queries, *formats)
    for size, queries in itertools.product((64, 128, 256), (1, 2))
    for formats in (("Q4", "Q4"), ("Q8", "Q5"), ("F16", "Q8"))
]
AXES = ("size", "queries", "key", "value")
TEMPLATES = """kernels:
  attend:
    sources: attention.cuh
    entry: attention::plain<$size, $queries, attention::$key, attention::$value>
"""
SLOTS = """sources: attention.cuh
kernels:
  attend:
    sources: attention.cuh
    entry: attention::with_slots<$size, $queries>
    uses: [key, value]
slots:
  key:
    function: attention::key_slot<$size>
    signature: float(const void*, int, int, const float*)
    impl: attention::dot<attention::$key, $size>
  value:
    function: attention::value_slot<$size>
    signature: void(const void*, int, int, float*)
    impl: attention::decode<attention::$value, $size>
"""


def manifest(shapes: list[Shape], rest: str) -> str:
    columns = (", ".join(map(str, dict.fromkeys(column))) for column in zip(*shapes, strict=True))
    axes = "".join(f"  {axis}: [{values}]\n" for axis, values in zip(AXES, columns, strict=True))
    return f"package: heavy\naxes:\n{axes}{rest}"


def instances(bench: Bench, name: str, shapes: list[Shape]) -> Path:
    """A source whose host code lists the templates in an array of this name."""
    items = "".join(
        f"  (const void*)attention::plain<{size}, {queries}, attention::{key}, attention::{value}>,\n"
        for size, queries, key, value in shapes
    )
    source = bench.folder / f"{name}.cu"
    source.write_text(
        f'#include "attention.cuh"\nextern const void* const {name}[] = {{\n{items}}};\n'
    )
    return source


def nvcc(source: Path, architectures: tuple[str, ...], *more: str | Path) -> Command:
    targets = []
    for each in architectures:
        number, _, kind = each.partition("-")
        real, virtual = f"sm_{number}", f"compute_{number}"
        code = {"real": real, "virtual": virtual, "": f"[{real},{virtual}]"}[kind]
        targets.append(f"-gencode=arch=compute_{number},code={code}")
    compression = ["-Xfatbin=--compress-all", "--compress-mode=size"]
    return ["nvcc", "-std=c++17", "--threads=0", *targets, *compression, "-I", HERE, source, *more]


def side_by_side(
    bench: Bench, source: Path, text: str, architectures: tuple[str, ...], *flags: str
) -> tuple[Cost, Path, Cost, Path]:
    """The median of three builds by each, taken in turns. nvcc compiles no host code."""
    fatbin, kept = source.with_suffix(".fatbin"), source.with_suffix(".kept")
    kept.mkdir()
    ours, theirs = [], []
    for _ in range(3):
        theirs.append(
            run(nvcc(source, architectures, "-fatbin", "--keep", "--keep-dir", kept, "-o", fatbin))
        )
        cost, package = bench.build(
            source.stem, text, "-I", HERE, "--arch", ",".join(architectures), *flags
        )
        ours.append(cost)
    our_cost, their_cost = (sorted(costs, key=lambda cost: cost.cpu)[1] for costs in (ours, theirs))
    return our_cost, package, their_cost, fatbin


def kernels_in(cubin: bytes) -> dict[bytes, bytes]:
    (start,) = struct.unpack_from("Q", cubin, 0x28)
    size, count, names = struct.unpack_from("HHH", cubin, 0x3A)
    sections = [struct.unpack_from("I20xQQ", cubin, start + i * size) for i in range(count)]
    named = {
        cubin[sections[names][1] + name :].partition(b"\0")[0]: cubin[offset : offset + length]
        for name, offset, length in sections
    }
    return {name: code for name, code in named.items() if name.startswith(b".text.")}


def differing_kernels(bench: Bench, package: Path, kept: Path) -> int:
    count = 0
    for number, shape in itertools.product((each.removesuffix("-real") for each in SIX), FAMILY):
        (plain,) = kept.glob(f"*_{number}.cubin")
        cubin = bench.folder / "one.cubin"
        values = [f"{axis}={value}" for axis, value in zip(AXES, shape, strict=True)]
        run([bench.kernpack, "link", package, "attend", *values, "--device", number, "-o", cubin])
        ((name, code),) = kernels_in(cubin.read_bytes()).items()
        count += kernels_in(plain.read_bytes())[name] != code
    return count


def native_builds(bench: Bench) -> None:
    add = bench.report.add
    for stem, architectures, name in (
        ("family", SIX, "machine code for six architectures"),
        ("mixed", HALF_AS_PTX, "three of the six as PTX"),
    ):
        source = instances(bench, stem, FAMILY)
        ours, package, theirs, fatbin = side_by_side(
            bench, source, manifest(FAMILY, TEMPLATES), architectures, "--forms=native"
        )
        name = f"{len(FAMILY)} heavy kernels, {name}"
        add(f"{name}: build CPU", ours.cpu, "s", RIVAL, theirs.cpu, at_most_times=1)
        our_size, their_size = package.stat().st_size, fatbin.stat().st_size
        add(f"{name}: package", our_size, "bytes", RIVAL, their_size, times_less=1.8)
        if architectures == SIX:
            count = differing_kernels(bench, package, source.with_suffix(".kept"))
            add(f"{name}: kernels that differ from nvcc's", count, "", under=1)
    source = instances(bench, "heaviest", [HEAVIEST])
    ours, package, theirs, fatbin = side_by_side(
        bench, source, manifest([HEAVIEST], TEMPLATES), (bench.architecture,), "--forms=native"
    )
    name = "One heavy kernel"
    add(f"{name}: build CPU", ours.cpu, "s", RIVAL, theirs.cpu, at_most_times=1.1)
    our_size, their_size = package.stat().st_size, fatbin.stat().st_size
    add(f"{name}: package", our_size, "bytes", RIVAL, their_size, at_most_times=1.1)


def awkward_builds(bench: Bench) -> None:
    many = bench.folder / "many.cu"
    many.write_text(
        "".join(
            f"__global__ void k{i}(int* out) {{ out[threadIdx.x] *= {i}; }}\n" for i in range(300)
        )
    )
    kernels = "".join(f"  k{i}: {{sources: many.cu}}\n" for i in range(300))
    bits = random.Random(1)
    (bench.folder / "table.cuh").write_text(
        f"__device__ const unsigned long long table[] = {{{','.join(str(bits.getrandbits(63)) for _ in range(1 << 17))}}};\n"
        "template <int A> __global__ void k(int* out) { out[0] = table[out[1]] + A; }\n"
    )
    table = bench.folder / "table.cu"
    table.write_text(
        f'#include "table.cuh"\nvoid* every[] = {{{", ".join(f"(void*)k<{i}>" for i in range(16))}}};\n'
    )
    variants = (
        f"axes: {{a: {list(range(16))}}}\nkernels:\n  k: {{sources: table.cuh, entry: k<$a>}}\n"
    )
    for name, source, text in (
        ("300 kernels in one file", many, f"kernels:\n{kernels}"),
        ("A table of 1 MB, 16 variants", table, variants),
    ):
        ours, package, theirs, fatbin = side_by_side(bench, source, f"package: p\n{text}", ("75",))
        bench.report.add(f"{name}: build CPU", ours.cpu, "s", RIVAL, theirs.cpu, at_most_times=3)
        bench.report.add(
            f"{name}: package", package.stat().st_size, "bytes", RIVAL, fatbin.stat().st_size
        )


def runs(bench: Bench) -> None:
    add = bench.report.add
    device = (f"{bench.architecture}-real",)
    objects = [bench.folder / "family.o", bench.folder / "shapes.o"]
    run_all(
        [
            nvcc(instances(bench, "family", FAMILY), device, "-c", "-o", objects[0]),
            nvcc(instances(bench, "shapes", SHAPES), device, "-c", "-o", objects[1]),
        ]
    )
    program = bench.folder / "attention"
    runtime = next(bench.prefix.glob("lib*/**/libkernpack_runtime.a"))
    include = bench.prefix / "include"
    run(
        [
            "nvcc",
            "-O2",
            "-std=c++20",
            "-I",
            include,
            HERE / "attention.cpp",
            *objects,
            runtime,
            "-o",
            program,
        ]
    )

    def measure(name: str, position: int, package: Path, shape: Shape) -> list[float]:
        values = [str(word) for pair in zip(AXES, shape, strict=True) for word in pair]
        return numbers(
            [program, name, str(position), package, *values], {"KERNPACK_CACHE_SIZE": "0"}
        )

    flags: list[str | Path] = ["-I", HERE, f"--arch={bench.architecture}", "--forms=lto"]
    all_linked = manifest(FAMILY, SLOTS.replace("    uses:", "    prelink: all\n    uses:"))
    _, prelinked = bench.build("heavy-prelinked", all_linked, *flags)
    native = bench.folder / "family" / "search.kernpack"
    samples = [
        [
            *measure("first-plain", position, native, FAMILY[position]),
            *measure("first", position, native, FAMILY[position]),
            *measure("first", position, prelinked, FAMILY[position]),
        ]
        for position in random.Random(1).sample(range(len(FAMILY)), REPEATS)
    ]
    theirs, ours_native, ours_prelinked = (median(column) for column in zip(*samples, strict=True))
    rival = "nvcc's compressed fatbin"
    add(
        "First use of a heavy kernel, prelinked",
        ours_prelinked,
        "ms",
        rival,
        theirs,
        at_most_times=1,
    )
    add("First use of a heavy kernel, `native`", ours_native, "ms", rival, theirs, at_most_times=1)

    _, slots = bench.build("heavy-slots", manifest(SHAPES, SLOTS), *flags)
    pairs = [measure("times", position, slots, shape) for position, shape in enumerate(SHAPES)]
    ours, theirs = max(pairs, key=lambda pair: pair[0] / pair[1])
    name = f"Kernel time with heavy slots, worst of {len(SHAPES)} shapes"
    add(name, ours, "ms", "plain templates", theirs, at_most_times=1.02)
