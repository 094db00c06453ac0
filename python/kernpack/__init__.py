"""Calls the CUDA kernels of a kernpack package with PyTorch, CuPy or any other DLPack arrays."""

from kernpack import _native
from kernpack._build import build
from kernpack._calls import Call, CallChoice
from kernpack._errors import ArgumentError, DeviceError, Error
from kernpack._frameworks import Array, Stream
from kernpack._kernels import Attributes, Choice, Code, Kernel, Prefetch, prefetch
from kernpack._packages import Package, open
from kernpack._structs import Struct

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
    "Package",
    "Prefetch",
    "Stream",
    "Struct",
    "build",
    "open",
    "prefetch",
]
