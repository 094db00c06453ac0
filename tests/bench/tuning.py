"""What tuning gains at sizes that it has not seen, and what it costs."""

import importlib.util
import itertools
import json
import math
import random
import re
import shutil
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from jobs import run
from workspace import Bench

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
Sizes = dict[str, list[int]]


@dataclass
class Workload:
    name: str
    manifest: Path
    tuned: Sizes
    held_out: Sizes


def half_octaves(first: int, last: int) -> list[int]:
    return [8 * round(2 ** (step / 2 - 3)) for step in range(2 * first, 2 * last + 1)]


def at_random(first: int, last: int) -> list[int]:
    """One from each sixth of the range, and none that is tuned."""
    numbers, sixth = random.Random(first), (last - first) / 6
    sizes = [8 * round(2 ** (first + (i + numbers.random()) * sixth - 3)) for i in range(6)]
    return [size + 4 * (size in half_octaves(first, last)) for size in sizes]


OPS = Workload(
    "ops",
    ROOT / "manifests" / "ops" / "ops.yaml",
    {
        "rows": [1, 8, 64, *(2**i for i in range(7, 15)), 65536],
        "width": [2**i for i in range(7, 15)],
    },
    {"rows": [3, 100, 700, 3000, 40000], "width": [200, 768, 1536, 3001, 5120, 12288]},
)
PRODUCT = Workload(
    "216 configurations",
    HERE / "product.yaml",
    {"m": half_octaves(4, 13), "n": half_octaves(7, 13), "k": [512]},
    {"m": at_random(4, 13), "n": at_random(7, 13), "k": [512]},
)
RACED = {"m": [64, 2048], "n": [512, 2048], "k": [512]}


@dataclass
class Contest:
    """One `finals` line of a file of results. Variants go by their values."""

    title: str
    device: str
    sizes: list[str]
    times: dict[str, tuple[int, int]]


def contests(path: Path) -> list[Contest]:
    lines = [line.split("|") for line in path.read_text().splitlines() if "|" in line]
    values = {fields[3]: fields[4] for fields in lines if fields[2] == "variant"}
    return [
        Contest(
            *fields[:2],
            fields[3].split(),
            {
                values[variant]: (int(time), int(noise))
                for variant, time, noise in re.findall(r"(\w+)=(\d+)~(\d+)", fields[5])
            },
        )
        for fields in lines
        if fields[2] == "finals"
    ]


def build(bench: Bench, workload: Workload, results: Path | None) -> tuple[float, Path]:
    manifest = bench.folder / workload.manifest.name
    text = re.sub(r"(?m)^tuning:.*\n", "", workload.manifest.read_text())
    manifest.write_text(text + (f"tuning: {json.dumps(str(results))}\n" if results else ""))
    package = manifest.with_suffix(".tuned" if results else ".untuned")
    cost = run([bench.kernpack, "build", manifest, "-I", workload.manifest.parent, "-o", package])
    return cost.wall, package


def tune(bench: Bench, package: Path, sizes: Sizes, output: Path) -> float:
    flags = [f"--size={name}={','.join(map(str, values))}" for name, values in sizes.items()]
    return run([bench.kernpack, "tune", package, *flags, "-o", output], uncached(bench)).wall


def uncached(bench: Bench) -> dict[str, Path]:
    """Nobody has anything from an earlier run, and everybody may keep things during this one."""
    return {name: bench.new_cache() for name in ("CUDA_CACHE_PATH", "CUPY_CACHE_DIR")}


def chosen(bench: Bench, package: Path, contest: Contest) -> str:
    kernel, *values = contest.title.split(".", 1)[1].split()
    device = ["--device", contest.device.split()[0]]
    text = run(
        [bench.kernpack, "explain", package, kernel, *values, *device, "--size", *contest.sizes]
    ).output
    return text.split("  chosen ")[1].splitlines()[0].strip()


def held_out(bench: Bench, workload: Workload, untuned: Path, tuned: Path, results: Path) -> None:
    # In a copy of the results the table's winners, the default and the fastest of all meet in turns.
    both = bench.output / f"{workload.manifest.stem}.held_out.tuning"
    shutil.copy(results, both)
    tune(bench, untuned, workload.held_out, both)
    seen = {tuple(each.sizes) for each in contests(results)}
    losses, gains, over_single, slower = [], [], [], 0
    unseen = [each for each in contests(both) if tuple(each.sizes) not in seen]
    # A single variant can only stand in for one default.
    by_default = defaultdict(list)
    for each in unseen:
        by_default[each.title, chosen(bench, untuned, each)].append(each)
    for (_, default), own in by_default.items():
        ours = [each.times[chosen(bench, tuned, each)] for each in own]
        for each, (time, noise) in zip(own, ours, strict=True):
            usual, usual_noise = each.times[default]
            losses.append(time / min(each.times.values())[0])
            gains.append(usual / time)
            slower += time - usual > max(0.01 * usual, 2 * math.hypot(noise, usual_noise))
        everywhere = set.intersection(*(set(each.times) for each in own))
        single = min(
            statistics.geometric_mean(each.times[one][0] for each in own) for one in everywhere
        )
        over_single += [single / time for time, _ in ours]
    name, add = workload.name, bench.report.add
    add(
        f"{name}: loss to the best, in the mean",
        100 * (statistics.geometric_mean(losses) - 1),
        "%",
        under=3,
    )
    add(f"{name}: loss to the best, at worst", 100 * (max(losses) - 1), "%", under=12)
    add(f"{name}: sizes of {len(gains)} that are slower than the default", slower, "", under=1)
    add(f"{name}: gain over the default, at worst", min(gains), "x")
    add(f"{name}: gain over the default, in the mean", statistics.geometric_mean(gains), "x")
    add(f"{name}: gain over the best single variant", statistics.geometric_mean(over_single), "x")


def choosing(bench: Bench, package: Path, device: str) -> None:
    program = bench.folder / "choice_cost"
    folders = [
        ROOT / "runtime" / "core",
        bench.prefix / "include",
        bench.prefix.parent / "runtime" / "generated",
    ]
    runtime = next(bench.prefix.glob("lib*/libkernpack_runtime.a"))
    run(
        [
            "nvcc",
            "-std=c++20",
            "-O2",
            *(f"-I{each}" for each in folders),
            HERE / "choice_cost.cpp",
            runtime,
            "-o",
            program,
        ]
    )
    nanoseconds, allocations = map(float, run([program, package, device]).output.split())
    bench.report.add("Choosing", nanoseconds, "ns", under=30)
    bench.report.add("Choosing: allocations", allocations, "", under=1)


def race(bench: Bench, package: Path, build_seconds: float) -> None:
    import kernpack

    results = bench.folder / "raced.tuning"
    ours = tune(bench, package, RACED, results)
    sizes = [dict(zip(RACED, each, strict=True)) for each in itertools.product(*RACED.values())]
    rematch = bench.folder / "rematch.tuning"
    with kernpack.Tuner(package, "product", output=rematch) as tuner:
        space = tuner.space
    script = HERE / "kernel_tuner_product.py"
    theirs = run([sys.executable, script, json.dumps([space, sizes])], uncached(bench))
    pairs = []
    with kernpack.Tuner(package, "product", output=rematch) as tuner:
        for each, contest, best in zip(
            sizes, contests(results), json.loads(theirs.output.splitlines()[-1]), strict=True
        ):
            own = min(contest.times, key=contest.times.__getitem__)
            pairs.append((own, " ".join(f"{axis}={value}" for axis, value in best.items())))
            for values in pairs[-1]:
                tuner.measure(dict(word.split("=") for word in values.split()), each)
    winners = [
        statistics.geometric_mean(
            each.times[pair[i]][0] / 1e3
            for each, pair in zip(contests(rematch), pairs, strict=True)
        )
        for i in range(2)
    ]
    name, add = f"{PRODUCT.name} at {len(sizes)} sizes", bench.report.add
    add(f"{name}: wall time", ours, "s", "Kernel Tuner", theirs.wall, times_less=5)
    add(f"{name}: with the package's build", ours + build_seconds, "s", "Kernel Tuner", theirs.wall)
    add(f"{name}: the winners", winners[0], "us", "Kernel Tuner's", winners[1], at_most_times=1.01)


def measure(bench: Bench) -> None:
    for workload in (PRODUCT, OPS):
        build_seconds, untuned = build(bench, workload, None)
        results = bench.output / f"{workload.manifest.stem}.tuning"
        results.unlink(missing_ok=True)
        seconds = tune(bench, untuned, workload.tuned, results)
        bench.report.add(
            f"{workload.name}: tuning {len(contests(results)):,} problems", seconds, "s"
        )
        tuned = build(bench, workload, results)[1]
        held_out(bench, workload, untuned, tuned, results)
        ours, before = (each.stat().st_size for each in (tuned, untuned))
        bench.report.add(
            f"{workload.name}: package", ours, "bytes", "untuned", before, at_most_times=1.5
        )
        if workload is OPS:
            choosing(bench, tuned, contests(results)[0].device)
        elif missing := [
            name
            for name in ("kernpack", "kernel_tuner", "cupy")
            if not importlib.util.find_spec(name)
        ]:
            print(f"Python lacks {', '.join(missing)}, so the race with Kernel Tuner is skipped.")
        else:
            race(bench, untuned, build_seconds)
