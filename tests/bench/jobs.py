"""Runs commands for the benchmark, and measures what they cost."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
CORES = len(os.sched_getaffinity(0))


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float
    """The peak of the largest single process."""
    output: str = ""


def run(command: Command, environment: Mapping[str, str | Path] | None = None) -> Cost:
    settings = {**os.environ, **{name: str(value) for name, value in (environment or {}).items()}}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=errors, env=settings)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if child.returncode != 0:
            errors.seek(0)
            sys.exit(f"failed: {' '.join(map(str, command))}\n{errors.read()}")
        output.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, output.read())


def run_all(commands: Sequence[Command]) -> Cost:
    """On every core, as a build tool would."""
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        costs = list(pool.map(run, commands))
    wall = time.perf_counter() - start
    return Cost(sum(cost.cpu for cost in costs), wall, max(cost.megabytes for cost in costs))


def numbers(command: Command, environment: Mapping[str, str | Path] | None = None) -> list[float]:
    return [float(word) for word in run(command, environment).output.split()]
