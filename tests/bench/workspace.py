"""What every measurement shares: the machine, a folder to build in, and the report."""

import itertools
import shutil
from pathlib import Path

from jobs import CORES, Cost, run
from report import Report
from rivals import REFERENCE, WORKLOAD

REPEATS = 7
MANIFEST = (WORKLOAD / "search.yaml").read_text()
VALUES = [f"{axis}={value}" for axis, value in REFERENCE._asdict().items()]


class Bench:
    def __init__(self, prefix: Path, folder: Path, output: Path) -> None:
        self.prefix, self.folder, self.output = prefix, folder, output
        output.mkdir(parents=True, exist_ok=True)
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
