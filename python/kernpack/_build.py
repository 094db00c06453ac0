"""Builds a manifest without CMake, and keeps the result until one of its inputs changes."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from kernpack._kernels import as_list
from kernpack._packages import Package

PROGRAM = os.path.join(os.path.dirname(__file__), "bin", "kernpack")

# Is told of each step as it begins: its number, how many there are, and what it does.
Progress: TypeAlias = Callable[[int, int, str], object]


def program_environment() -> dict[str, str]:
    """Triton is looked for in this interpreter, whichever comes first on the PATH."""
    return {**os.environ, "_KERNPACK_CALLING_PYTHON": sys.executable or ""}


def _print_progress(number: int, total: int, work: str) -> None:
    print(f"kernpack: [{number}/{total}] {work}", file=sys.stderr, flush=True)


def build(
    manifest: str | os.PathLike[str],
    *,
    architectures: Sequence[int | str] | int | str = (),
    forms: Sequence[str] = (),
    include_dirs: Sequence[str | os.PathLike[str]] = (),
    defines: Mapping[str, object] | None = None,
    nvcc_flags: Sequence[str] = (),
    nvcc: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    progress: Progress | bool = True,
) -> Package:
    """Builds and opens a manifest's package. The options are those of `kernpack build`."""
    # What it imports would double the time of `import kernpack`.
    from kernpack._build_cache import cached_build

    macros = (defines or {}).items()
    words = [os.path.abspath(manifest)]
    os.stat(words[0])
    for flag, items in (
        ("--arch", as_list(architectures)),
        ("--forms", as_list(forms)),
        ("-I", [os.path.abspath(folder) for folder in as_list(include_dirs)]),
        ("-D", [name if value is None else f"{name}={_macro(value)}" for name, value in macros]),
        ("--nvcc", [] if nvcc is None else [os.fspath(nvcc)]),
    ):
        words += [word for item in items for word in (flag, item)]
    words += [f"--nvcc-flag={flag}" for flag in as_list(nvcc_flags)]
    report = progress if callable(progress) else _print_progress if progress else None
    return Package(cached_build([PROGRAM, "build", *words], nvcc, jobs, report))


def _macro(value: object) -> object:
    return int(value) if isinstance(value, bool) else value
