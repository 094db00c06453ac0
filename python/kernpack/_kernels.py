"""Kernels by name, and callers' code for their slots."""

import operator
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

from kernpack import _native
from kernpack._errors import error_for
from kernpack._frameworks import Stream, current

Extent: TypeAlias = int | Sequence[int]


# Results are no tuples, so that they can gain fields. Dataclasses would slow the import.
class Choice(SimpleNamespace):
    """What was chosen for a device, as "90a", "prelinked", "lto" and the value of each axis."""

    architecture: str
    route: str
    form: str
    values: dict[str, str]


class Attributes(SimpleNamespace):
    """What the driver reports of a loaded kernel. Memory is in bytes."""

    registers: int
    max_block_size: int
    static_shared_memory: int
    local_memory: int
    constant_memory: int


class Code:
    """Device code for an open slot.

    Without `function` it defines the slot's own function. With it, it defines a function of that
    name which has the slot's signature. `flags` and `headers` are for NVRTC.
    """

    def __init__(self, native: _native.Code) -> None:
        self._native = native

    @staticmethod
    def source(
        text: str,
        function: str = "",
        *,
        flags: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
    ) -> "Code":
        named = list((headers or {}).items())
        return Code(_native.Code.source(text, function, as_list(flags), named))

    @staticmethod
    def file(
        path: str | os.PathLike[str],
        function: str = "",
        *,
        flags: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
    ) -> "Code":
        named = list((headers or {}).items())
        return Code(_native.Code.file(os.fsencode(path), function, as_list(flags), named))

    @staticmethod
    def ptx(text: str, function: str = "") -> "Code":
        return Code(_native.Code.ptx(text, function))

    @staticmethod
    def ltoir(code: bytes, /, function: str = "") -> "Code":
        return Code(_native.Code.ltoir(bytes(code), function))

    @staticmethod
    def fatbin(code: bytes, /, function: str = "") -> "Code":
        return Code(_native.Code.fatbin(bytes(code), function))


def as_list(items: Any) -> list[str]:
    """A single value may stand for a list."""
    several = isinstance(items, Iterable) and not isinstance(items, str)
    return [str(item) for item in (items if several else [items])]


def _triple(name: str, extent: Any) -> tuple[int, int, int]:
    sizes = tuple(extent) if isinstance(extent, Iterable) else (extent,)
    if not 1 <= len(sizes) <= 3 or not all(hasattr(size, "__index__") for size in sizes):
        raise error_for("invalid_argument", f"'{name}' takes one to three integers, not {extent!r}")
    x, y, z = (*map(operator.index, sizes), 1, 1)[:3]
    return x, y, z


class Kernel:
    """One combination of a kernel's axes. The first use on a device links and loads it.

    What takes no array acts on the current device and stream of PyTorch or CuPy, if one is in use.
    """

    def __init__(self, native: _native.Kernel) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"<kernpack.Kernel {self.name}>"

    @property
    def name(self) -> str:
        return self._native.name

    def launch(
        self,
        *arguments: object,
        grid: Extent,
        block: Extent | None = None,
        shared_memory: int = 0,
        cluster: Extent | None = None,
        cooperative: bool = False,
        programmatic: bool = False,
        stream: Stream | None = None,
    ) -> None:
        """Takes a value for each parameter: for a pointer a contiguous array, an address or None.

        Only a Triton kernel may go without a `block`.
        """
        self._native.launch(
            arguments,
            _triple("grid", grid),
            (0, 1, 1) if block is None else _triple("block", block),
            shared_memory,
            (0, 1, 1) if cluster is None else _triple("cluster", cluster),
            cooperative,
            programmatic,
            stream,
        )

    def preload(self) -> None:
        """Links and loads now, so that no later launch waits."""
        self._native.preload(current()[0])

    def check(self, stream: Stream | None = None) -> None:
        """Waits for the stream, and raises the first DeviceError since the last check."""
        self._native.check(*current(stream))

    def constant(self, name: str, device: str | None = None) -> int:
        """One of the manifest's `constants`. `device` is a capability such as "9.0"."""
        if device is None:
            return self._native.constant(name, current()[0])
        return self._native.constant_for(name, str(device))

    def read_global(self, name: str, format: str = "", *, stream: Stream | None = None) -> Any:
        """Waits for the stream. Gives bytes, or what they mean in a format of `struct`, as "i"."""
        data = self._native.read_global(name, *current(stream))
        if not format:
            return data
        if struct.calcsize(format) != len(data):
            text = f"the global '{name}' has {len(data)} bytes, not {struct.calcsize(format)}"
            raise error_for("invalid_argument", text)
        values = struct.unpack(format, data)
        return values[0] if len(values) == 1 else values

    def write_global(
        self, name: str, value: Any, format: str = "", *, stream: Stream | None = None
    ) -> None:
        """Takes a buffer of the global's size, or values and their format of `struct`."""
        if format:
            value = struct.pack(format, *(value if isinstance(value, Iterable) else [value]))
        elif isinstance(value, (int, float)):
            raise error_for("invalid_argument", f"a number for '{name}' needs a format, as 'i'")
        self._native.write_global(name, memoryview(value).tobytes(), *current(stream))

    def link_for(self, device: str) -> bytes:
        """The machine code for a device that need not be present, such as "9.0"."""
        return self._native.link_for(str(device))

    def choice(self) -> Choice:
        return Choice(**self._native.choice(current()[0]))

    def attributes(self) -> Attributes:
        return Attributes(**self._native.attributes(current()[0]))

    def occupancy(self, block_size: int, shared_memory: int = 0) -> int:
        """How many blocks fit on one multiprocessor at once."""
        return self._native.occupancy(block_size, shared_memory, current()[0])


class Prefetch:
    """Links that run in the background."""

    def __init__(self, native: _native.Prefetch) -> None:
        self._native = native

    def done(self) -> bool:
        return self._native.done()

    def wait(self) -> None:
        """Returns when all are done, and raises the first error."""
        self._native.wait()


def prefetch(kernels: Iterable[Kernel]) -> Prefetch:
    """Starts to link the kernels for the current device."""
    return Prefetch(_native.prefetch([kernel._native for kernel in kernels], current()[0]))
