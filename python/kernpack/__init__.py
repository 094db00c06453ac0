"""Calls the CUDA kernels of a kernpack package with PyTorch, CuPy or any other DLPack arrays."""

from typing import TYPE_CHECKING

from kernpack import _native
from kernpack._build import build
from kernpack._calls import Call, CallChoice
from kernpack._errors import ArgumentError, DeviceError, Error
from kernpack._frameworks import Array, Stream
from kernpack._kernels import Attributes, Choice, Code, Kernel, Prefetch, prefetch
from kernpack._packages import Package, open
from kernpack._structs import Struct

if TYPE_CHECKING:
    from kernpack._tuner import Measurement, Tuner

__version__: str = _native.version

__all__ = [
    "ArgumentError",
    "Array",
    "Attributes",
    "Call",
    "CallChoice",
    "Choice",
    "Code",
    "DeviceError",
    "Error",
    "Kernel",
    "Measurement",
    "Package",
    "Prefetch",
    "Stream",
    "Struct",
    "Tuner",
    "build",
    "open",
    "prefetch",
]

if not TYPE_CHECKING:
    # What the tuner imports would double the time of `import kernpack`.
    def __getattr__(name: str) -> object:
        if name not in ("Measurement", "Tuner"):
            raise AttributeError(f"module 'kernpack' has no attribute {name!r}")
        from kernpack import _tuner

        return getattr(_tuner, name)
