from collections.abc import Callable
from typing import Any, TypeAlias, TypedDict

Triple: TypeAlias = tuple[int, int, int]
# A number, a name, or an operation and its operands.
Tree: TypeAlias = int | str | tuple[Any, ...]

class CallDescription(TypedDict):
    # Its shape, its strides, and whether it is optional.
    arrays: dict[str, tuple[list[str], list[str], bool]]
    defaults: dict[str, float]
    returns: list[str]
    requires: list[str]

class Description(TypedDict):
    signature: str
    # A name, a Python type, and whether what it points to is const.
    parameters: list[tuple[str, str, bool]]
    sizes: list[str]
    axes: dict[str, list[str]]
    # The kernel's own comes first.
    calls: list[CallDescription]

class Outline(TypedDict):
    # Numbers are positions among the given values, which the allocated ones follow.
    written: tuple[int, ...]
    # A size, the array that gives it, and the dimension.
    ties: tuple[tuple[str, int, int], ...]
    # A path, a dtype and a shape.
    allocated: tuple[tuple[str, str, tuple[Tree, ...]], ...]
    results: tuple[int, ...]
    defaults: dict[str, float]

version: str

def cache_folder() -> bytes: ...
def prefetch(kernels: list[Kernel], device: int, /) -> Prefetch: ...

class Prefetch:
    def wait(self) -> None: ...
    def done(self) -> bool: ...

class Code:
    @staticmethod
    def source(
        text: str, function: str, flags: list[str], headers: list[tuple[str, str]], /
    ) -> Code: ...
    @staticmethod
    def file(
        path: bytes, function: str, flags: list[str], headers: list[tuple[str, str]], /
    ) -> Code: ...
    @staticmethod
    def ptx(text: str, function: str, /) -> Code: ...
    @staticmethod
    def ltoir(code: bytes, function: str, /) -> Code: ...
    @staticmethod
    def fatbin(code: bytes, function: str, /) -> Code: ...

class Kernel:
    name: str
    def launch(
        self,
        values: tuple[object, ...],
        grid: Triple,
        block: Triple,
        shared_memory: int,
        cluster: Triple,
        cooperative: bool,
        programmatic: bool,
        stream: object,
        /,
    ) -> None: ...
    def preload(self, device: int, /) -> None: ...
    def check(self, device: int, stream: int, /) -> None: ...
    def read_global(self, name: str, device: int, stream: int, /) -> bytes: ...
    def write_global(self, name: str, value: bytes, device: int, stream: int, /) -> None: ...
    def constant(self, name: str, device: int, /) -> int: ...
    def constant_for(self, name: str, device: str, /) -> int: ...
    def link_for(self, device: str, /) -> bytes: ...
    def choice(self, device: int, /) -> dict[str, object]: ...
    def attributes(self, device: int, /) -> dict[str, int]: ...
    def occupancy(self, block: int, shared_memory: int, device: int, /) -> int: ...

class Function:
    identity: str
    call: Callable[..., Any]
    def choice(self, values: tuple[object, ...], /) -> tuple[Kernel, dict[str, object]]: ...
    def describe(self) -> Description: ...
    def outline(
        self, given: list[tuple[str, str]], axes: tuple[object, ...], device: int, /
    ) -> Outline: ...

class Package:
    name: str
    @staticmethod
    def open(path: bytes, /) -> Package: ...
    @staticmethod
    def file_for(path: bytes, /) -> bytes: ...
    def kernels(self) -> dict[str, bool]: ...
    def axes(self, kernel: str, /) -> dict[str, list[str]]: ...
    def kernel(
        self,
        name: str,
        values: dict[str, str],
        slots: dict[str, Code],
        form: str | None,
        instant_start: bool,
        /,
    ) -> Kernel: ...
    def function(
        self, name: str, values: dict[str, str], slots: dict[str, Code], form: str | None, /
    ) -> Function: ...
    def check(self, device: int, stream: int, /) -> None: ...
