"""Arrays that claim to be on a GPU, in each of the ways that DLPack has. Nothing reads them."""

import ctypes as c
import itertools
import math
from types import SimpleNamespace

DTYPES = {
    "int32": (0, 32),
    "int64": (0, 64),
    "uint8": (1, 8),
    "float16": (2, 16),
    "float32": (2, 32),
    "float64": (2, 64),
    "bfloat16": (4, 16),
    "float8_e4m3fn": (10, 8),
    "float8_e5m2": (12, 8),
}
ADDRESSES = itertools.count(1 << 40, 1 << 20)


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device", c.c_int32 * 2),
        ("rank", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("offset", c.c_uint64),
    )


class Versioned(c.Structure):
    _fields_ = (
        ("version", c.c_uint32 * 2),
        ("context", c.c_void_p),
        ("release", c.c_void_p),
        ("flags", c.c_uint64),
        ("tensor", Tensor),
    )


def capsule(structure, name):
    make = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
    return make(("PyCapsule_New", c.pythonapi))(c.addressof(structure), name, None)


class Array:
    def __init__(self, *shape, dtype="float32", strides=None, device=0, offset=0, flags=0, kind=2):
        self.shape, self.dtype, self.device = shape, dtype, device
        self.streams, self.releases = [], 0
        base = next(ADDRESSES) if math.prod(shape) else 0
        self.address = base + offset
        sizes = c.c_int64 * len(shape)
        self._shape, self._strides = sizes(*shape), strides and sizes(*strides)
        tensor = Tensor(base, (kind, device), len(shape), *DTYPES[dtype], 1)
        tensor.shape, tensor.strides, tensor.offset = self._shape, self._strides, offset
        self.managed = Versioned((1, 1), None, None, flags, tensor)

    def __dlpack__(self, *, stream=None, max_version=None, copy=None):
        assert copy is False
        self.streams.append(stream)
        return capsule(self.managed, b"dltensor_versioned")

    def __array_namespace__(self):
        def empty(shape, dtype, device):
            return type(self)(*shape, dtype=dtype, device=device)

        return SimpleNamespace(empty=empty, **{name: name for name in DTYPES})


class OldArray(Array):
    def __dlpack__(self, stream=None):
        return capsule(self.managed.tensor, b"dltensor")


@c.CFUNCTYPE(None, c.POINTER(Versioned))
def release(managed):
    c.cast(managed.contents.context, c.py_object).value.releases += 1


@c.CFUNCTYPE(c.c_int, c.py_object, c.POINTER(c.c_void_p))
def own(array, result):
    array.managed.context, array.managed.release = id(array), c.cast(release, c.c_void_p)
    result[0] = c.addressof(array.managed)
    return 0


@c.CFUNCTYPE(c.c_int, c.c_int32, c.c_int32, c.POINTER(c.c_void_p))
def current_stream(kind, device, result):
    result[0] = 0x5000 + device
    return 0


EXCHANGE = (c.c_void_p * 7)(
    1, None, None, c.cast(own, c.c_void_p), None, None, c.cast(current_stream, c.c_void_p)
)
# A capsule does not copy its name.
EXCHANGE_NAME = b"dlpack_exchange_api"


class ExchangeArray(Array):
    __dlpack_c_exchange_api__ = capsule(EXCHANGE, EXCHANGE_NAME)
