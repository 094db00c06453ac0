"""A package, and its kernels and calls."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from kernpack import _native
from kernpack._calls import Call, make_call
from kernpack._errors import Error, error_for
from kernpack._frameworks import Stream, current
from kernpack._kernels import Code, Kernel
from kernpack._signatures import python_name

Values: TypeAlias = Mapping[str, int | str]

# A kernel of one of these names gets an underscore. The set is fixed, so no release renames one.
_RESERVED = frozenset({"axes", "call", "check", "kernel", "kernels", "name", "path"})


def _texts(values: Values | None, axes: Values) -> dict[str, str]:
    return {axis: str(value) for axis, value in {**(values or {}), **axes}.items()}


def _codes(slots: Mapping[str, Code] | None) -> dict[str, _native.Code]:
    for slot, code in (slots or {}).items():
        if not isinstance(code, Code):
            raise error_for("invalid_argument", f"the slot '{slot}' takes a kernpack.Code")
    return {slot: code._native for slot, code in (slots or {}).items()}


class Package:
    """Each kernel that has a `call` is an attribute. Opening a package makes no CUDA call."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fsdecode(_native.Package.file_for(os.fsencode(os.path.abspath(path))))
        # A missing file is the usual OSError.
        os.stat(self._path)
        self._native = _native.Package.open(os.fsencode(self._path))
        self._calls: dict[str, Call] = {}
        for name, has_call in self._native.kernels().items():
            if has_call:
                self._add_call(name)
        # help() shows this.
        self.__doc__ = "\n\n".join(
            [f"Package '{self.name}', with the kernels {', '.join(self.kernels)}."]
            + [f"{name}: {call.__doc__}" for name, call in self._calls.items()]
        )

    def _add_call(self, name: str) -> None:
        try:
            call = self.call(name)
        except Error as error:
            # `strip` may have left it no code, which `call` says if it is asked.
            if error.code != "no_route":
                raise
            return
        private = {each for each in dir(self) if each.startswith("_")}
        attribute = python_name(name, _RESERVED | private | set(self._calls))
        self._calls[attribute] = vars(self)[attribute] = call

    def __repr__(self) -> str:
        return f"<kernpack.Package {self.name} at {self._path!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Package, (self._path,)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Call: ...

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def path(self) -> str:
        return self._path

    @property
    def kernels(self) -> list[str]:
        return list(self._native.kernels())

    def axes(self, kernel: str) -> dict[str, list[str]]:
        return self._native.axes(kernel)

    def kernel(
        self,
        name: str,
        values: Values | None = None,
        /,
        *,
        slots: Mapping[str, Code] | None = None,
        form: str | None = None,
        instant_start: bool = False,
        **axes: int | str,
    ) -> Kernel:
        """Any kernel, with or without a call. `values` is for axes whose names are taken here."""
        native = self._native.kernel(name, _texts(values, axes), _codes(slots), form, instant_start)
        return Kernel(native)

    def call(
        self,
        name: str,
        values: Values | None = None,
        /,
        *,
        slots: Mapping[str, Code] | None = None,
        form: str | None = None,
        **axes: int | str,
    ) -> Call:
        """A kernel's call with some axes fixed, or with code for its slots. Keep it for reuse."""
        native = self._native.function(name, _texts(values, axes), _codes(slots), form)
        return make_call(self.name, name, native)

    def check(self, stream: Stream | None = None) -> None:
        """Waits for the stream, and raises a DeviceError that any kernel has raised."""
        self._native.check(*current(stream))


def open(path: str | os.PathLike[str]) -> Package:
    """Opens ops.kernpack, or else that of ops.cu12.kernpack and ops.cu13.kernpack which suits."""
    return Package(path)
