"""Finds a source's Triton kernels, and says where Triton's errors are."""

import gc
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import triton
from triton.compiler.errors import CompilationError
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.jit import JITFunction

from kernpack_source import import_source, imported_project_files, is_project_file
from kernpack_triton_device import pretend

# A string of the manifest: its "value", and where it stands.
Text = dict[str, Any]


class ManifestError(Exception):
    """The manifest does not fit the source. Without `at`, the fault is the entry's."""

    def __init__(self, message: str, at: Text | None = None) -> None:
        super().__init__(message)
        self.at = at


@dataclass
class Kernel:
    """A `@triton.jit` function, and what its other decorators hold."""

    function: Any
    configs: list[Any] = field(default_factory=list)
    heuristics: dict[str, Callable[[dict[str, Any]], Any]] = field(default_factory=dict)

    @property
    def place(self) -> str:
        return place_in(self.function, 1)


def load(job: dict[str, Any]) -> ModuleType:
    pretend(job["device"])
    sys.path += job["folders"]
    return import_source(Path(job["source"]))


def unwrap(value: Any) -> Kernel | None:
    """Libraries have decorators of their own, which keep the function as Triton's do."""
    kernel = Kernel(None)
    for _ in range(16):
        if isinstance(value, JITFunction):
            kernel.function = value
            return kernel
        if isinstance(value, Autotuner):
            kernel.configs = list(value.configs)
        if isinstance(value, Heuristics):
            kernel.heuristics.update(value.values)
        value = inspect.getattr_static(value, "fn", None)
    return None


def kernels_in(module: ModuleType) -> dict[str, Kernel]:
    found = {name: unwrap(value) for name, value in vars(module).items()}
    return {name: kernel for name, kernel in found.items() if kernel}


def is_tritons(path: str) -> bool:
    return Path(path).is_relative_to(Path(triton.__file__).parent)


def every_function() -> list[Any]:
    return [each for each in gc.get_objects() if issubclass(type(each), JITFunction)]


def files_read() -> set[str]:
    """Of what is installed: Triton's version, and the files that hold kernels or their helpers."""
    kernels = {each.fn.__code__.co_filename for each in every_function()}
    files = imported_project_files() | {path for path in kernels if Path(path).is_file()}
    return {path for path in files if not is_tritons(path)} | {triton.__file__}


def place_in(function: Any, line: int) -> str:
    """Triton counts lines from the `def`, which may come after decorators."""
    lines, first = inspect.getsourcelines(function.fn)
    definition = next(i for i, text in enumerate(lines) if re.match(r"\s*def\s", text))
    return f"{function.fn.__code__.co_filename}:{first + definition + line - 1}"


def describe(error: BaseException, source: str) -> str:
    """The innermost line of the user's code that the error concerns, and its innermost cause."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}"
    place = source
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == source or is_project_file(frame.filename):
            place = f"{frame.filename}:{frame.lineno}"
    functions = {each.src: each for each in every_function()}
    while isinstance(error, CompilationError):
        function = functions.get(error.src)
        if function and not is_tritons(function.fn.__code__.co_filename):
            place = place_in(function, getattr(error.node, "lineno", 1))
        if error.__cause__ is None:
            return f"{place}: {error.error_message or type(error).__name__}"
        error = error.__cause__
    return f"{place}: {type(error).__name__}: {error}"
