"""Measures what builds cost, and how that grows with the variants."""

from pathlib import Path
from statistics import median

import rivals
from jobs import Command, Cost, run
from rivals import WORKLOAD
from workspace import MANIFEST, REPEATS, VALUES, Bench


def builds(bench: Bench) -> None:
    add = bench.report.add
    header = bench.folder / "search" / "kernels.hpp"
    rounds = [
        (
            rivals.build_baseline(bench.folder),
            bench.build("lto", MANIFEST, "--arch=75", "--forms=lto", "--header", header),
            bench.build("default", MANIFEST, "--arch=75"),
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
    add("Build CPU, `FORMS lto`", our_cpu, "s", "baseline", their_cpu, times_less=18)
    add("Build CPU, default forms", default_cpu, "s", "baseline", their_cpu, times_less=11)
    add("Build wall time, `FORMS lto`", our_wall, "s", "baseline", their_wall, at_most_times=1)
    add("Package, `FORMS lto`", size, "bytes", "baseline", their_bytes, times_less=15)
    add(
        "Package, default forms",
        default_package.stat().st_size,
        "bytes",
        "baseline",
        their_bytes,
        times_less=8,
    )
    plain, plain_bytes = rivals.build_plain_share(bench.folder, bench.architecture)
    rival = "plain templates, 54 times one share"
    add("Build CPU, `FORMS lto`", our_cpu, "s", rival, 54 * plain.cpu)
    add("Package, `FORMS lto`", size, "bytes", rival, 54 * plain_bytes)
    scale(bench, Cost(our_cpu, our_wall, ours[0].megabytes), lto_package)


def link_time(bench: Bench, package: Path, *more: str) -> float:
    command: Command = [
        bench.kernpack,
        "link",
        package,
        "scan",
        *VALUES,
        *more,
        "--device",
        bench.architecture,
        "-o",
        "/dev/null",
    ]
    return 1000 * median(run(command, {"KERNPACK_CACHE_SIZE": "0"}).wall for _ in range(REPEATS))


def scale(bench: Bench, small: Cost, small_package: Path) -> None:
    """Ten times the variants. A template argument makes the code of each differ."""
    add = bench.report.add
    kernel = (
        (WORKLOAD / "scan.cuh").read_text().replace("bool Ascending>", "bool Ascending, int Salt>")
    )
    (bench.folder / "salted.cuh").write_text(kernel.replace("float sum = 0;", "float sum = Salt;"))
    manifest = MANIFEST.replace("scan.cuh", "salted.cuh").replace(
        "$ascending>", "$ascending, $salt>"
    )
    manifest = manifest.replace("  items:", f"  salt: {list(range(10))}\n  items:")
    small_link = link_time(bench, small_package)
    cost, package = bench.build("large", manifest, "--arch=75", "--forms=lto")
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
        link_time(bench, package, "salt=0"),
        "ms",
        rival,
        small_link,
        at_most_times=1.25,
    )
    for size in (16, 160):
        sized = manifest.replace("    uses:", f"    unit_size: {size}\n    uses:")
        other, other_package = bench.build(f"unit-{size}", sized, "--arch=75", "--forms=lto")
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
            link_time(bench, other_package, "salt=0"),
            "ms",
            "48 variants",
            small_link,
        )
