"""Measures what the number of entries adds to the disk cache's cost."""

import itertools
from pathlib import Path
from statistics import median

from jobs import run
from workspace import REPEATS, Bench

FEW, MANY = 100, 50_000


def entries(bench: Bench) -> None:
    (bench.folder / "one.cuh").write_text(
        "template <int N> __global__ void k(int* p) { *p = N; }\n"
    )
    values = list(range(REPEATS + 2))
    manifest = (
        f"package: p\naxes: {{n: {values}}}\nkernels: {{k: {{sources: one.cuh, entry: k<$n>}}}}\n"
    )
    _, package = bench.build("entries", manifest, "--arch=75", "--forms=ptx")

    def link(cache: Path, value: int, **settings: str) -> float:
        request = ["k", f"n={value}", "--device=9.0", "-o", str(bench.folder / "k.cubin")]
        environment = {"KERNPACK_CACHE_DIR": str(cache), **settings}
        return 1000 * run([bench.kernpack, "link", package, *request], environment).wall

    caches = {count: bench.new_cache() for count in (FEW, MANY)}
    for count, cache in caches.items():
        link(cache, values[-1])
        (entry,) = cache.glob("linked/*/*.kernel")
        content = entry.read_bytes()
        for number in range(count - 2):
            entry.with_name(f"{number:032x}.kernel").write_bytes(content)
        # Without its tally, the next store counts what is there.
        (cache / "linked/size").unlink()
        link(cache, values[-2])
    for title, settings in (
        ("a link and its store", {}),
        ("a hit without nvJitLink", {"KERNPACK_NVJITLINK": "none"}),
    ):
        times: dict[int, list[float]] = {FEW: [], MANY: []}
        for value, count in itertools.product(values[:REPEATS], caches):
            times[count].append(link(caches[count], value, **settings))
        bench.report.add(
            f"{MANY:,} cache entries: {title}",
            median(times[MANY]),
            "ms",
            f"{FEW} entries",
            median(times[FEW]),
            at_most_times=1.25,
        )
