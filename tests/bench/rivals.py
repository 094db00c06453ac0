"""The search workload as the two rivals build it: one nvcc run a variant, and plain templates."""

import itertools
import random
from pathlib import Path
from typing import NamedTuple

from jobs import Command, Cost, run, run_all

HERE = Path(__file__).resolve().parent
WORKLOAD = HERE.parents[1] / "manifests" / "search"
TYPES = {"f32": "float", "f16": "__half", "i8": "int8_t", "u8": "uint8_t"}
SHAPES = list(itertools.product(TYPES, (128, 256, 512), (2, 4), ("true", "false")))
SLOTS = {
    "metric": ("l2", "l1", "linf", "dot", "hamming", "canberra"),
    "filter": ("none", "bitset", "range"),
    "finish": ("identity", "sqrt", "complement"),
}
FORWARDERS = {
    "metric": "float search::metric(float s, float a, float b) {{ return metric_{}(s, a, b); }}",
    "filter": "bool search::filter(const unsigned* m, int r) {{ return filter_{}(m, r); }}",
    "finish": "float search::finish(float s) {{ return finish_{}(s); }}",
}


class Combination(NamedTuple):
    type: str
    block: int
    items: int
    ascending: str
    metric: str
    filter: str
    finish: str


REFERENCE = Combination("f32", 256, 4, "true", "l2", "bitset", "sqrt")
REFERENCE_SYMBOL = "_ZN6search4scanIfLi256ELi4ELb1EEEvPKT_S3_PKjiiiPfPi"
REFERENCE_INPUTS = ("f32_256_4_true", "metric_l2", "filter_bitset", "finish_sqrt")


def instantiation(kind: str, block: int, items: int, ascending: str) -> str:
    name = TYPES[kind]
    return (
        f"template __global__ void search::scan<{name}, {block}, {items}, {ascending}>"
        f"(const {name}*, const {name}*, const unsigned*, int, int, int, float*, int*);\n"
    )


def build_baseline(folder: Path) -> tuple[Cost, int]:
    sources = {
        "_".join(map(str, shape)): '#include "scan.cuh"\n' + instantiation(*shape)
        for shape in SHAPES
    }
    for slot, values in SLOTS.items():
        for value in values:
            definition = FORWARDERS[slot].format(value)
            sources[f"{slot}_{value}"] = (
                f'#include "slots.cuh"\n#include "functions.cuh"\n__device__ {definition}\n'
            )
    flags = "-rdc=true -fatbin -gencode arch=compute_75,code=lto_75 -Xfatbin=--compress-all --compress-mode=size"
    commands: list[Command] = []
    for name, text in sources.items():
        source = folder / f"{name}.cu"
        source.write_text(text)
        commands.append(
            ["nvcc", *flags.split(), "-I", WORKLOAD, source, "-o", folder / f"{name}.fatbin"]
        )
    cost = run_all(commands)
    return cost, sum((folder / f"{name}.fatbin").stat().st_size for name in sources)


def plain_command(each: Combination, architecture: str, *more: str | Path) -> Command:
    macros = {
        "TYPE": TYPES[each.type],
        "BLOCK": each.block,
        "ITEMS": each.items,
        "ASCENDING": each.ascending,
        "METRIC": f"metric_{each.metric}",
        "FILTER": f"filter_{each.filter}",
        "FINISH": f"finish_{each.finish}",
    }
    defines = [f"-DBENCH_{name}={value}" for name, value in macros.items()]
    target = f"-gencode=arch=compute_{architecture},code=sm_{architecture}"
    return ["nvcc", "-O2", target, "-I", WORKLOAD, *defines, HERE / "plain.cu", *more]


def build_plain_share(folder: Path, architecture: str) -> tuple[Cost, int]:
    """All 48 kernels for one of the 54 choices of slots, for one device."""
    instances = folder / "instances.inc"
    instances.write_text("".join(instantiation(*shape) for shape in SHAPES))
    output = folder / "plain.fatbin"
    flags = [
        "-DBENCH_INSTANCES=<instances.inc>",
        "-fatbin",
        "-Xfatbin=--compress-all",
        "--compress-mode=size",
    ]
    cost = run(plain_command(REFERENCE, architecture, "-I", folder, *flags, "-o", output))
    return cost, output.stat().st_size


def build_plain_objects(folder: Path, architecture: str) -> list[Path]:
    """Twenty combinations, the same in every run, and the table that measure.cpp includes."""
    choices = list(itertools.product(SHAPES, *SLOTS.values()))
    sample = random.Random(1).sample(choices, 19)
    combinations = [REFERENCE] + [Combination(*shape, *slots) for shape, *slots in sample]
    objects = [folder / f"plain_{i}.o" for i in range(len(combinations))]
    run_all(
        [
            plain_command(
                each,
                architecture,
                f"-Dsearch=search_{i}",
                f"-DBENCH_NAME=plain_{i}",
                "-c",
                "-o",
                objects[i],
            )
            for i, each in enumerate(combinations)
        ]
    )
    text = "".join(f"void plain_{i}(const bench::Problem&);\n" for i in range(len(objects)))
    text += "const Combination combinations[] = {\n"
    for i, each in enumerate(combinations):
        fields = ", ".join(f'"{field}"' if isinstance(field, str) else str(field) for field in each)
        text += f"    {{{fields}, plain_{i}}},\n"
    (folder / "combinations.inc").write_text(text + "};\n")
    return objects
