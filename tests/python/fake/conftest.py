import ctypes as c
import struct
from types import SimpleNamespace

import pytest


class Config(c.Structure):
    _fields_ = (
        ("grid", c.c_uint * 3),
        ("block", c.c_uint * 3),
        ("shared_memory", c.c_uint),
        ("stream", c.c_void_p),
        ("attributes", c.c_void_p),
        ("attribute_count", c.c_uint),
    )


Watcher = c.CFUNCTYPE(
    None, c.c_char_p, c.POINTER(Config), c.POINTER(c.c_void_p), c.c_int, c.POINTER(c.c_uint)
)
# The parameters of the fixture's kernels, in the notation of `struct`.
PARAMETERS = {
    "scale": ("P", "P", "P", "i", "f"),
    "tiled": ("P", "B"),
    "gather": ("Pb7x6hPiiqiexxi4x",),
    "split": ("P", "P", "P"),
    "numbers": ("?", "h", "Q", "d", "H", "I", "P"),
    "first": ("P",),
    "apply": ("P",),
}


class Driver:
    """Device 0 has capability 9.0, and device 1 has 8.6."""

    def __init__(self, library):
        self.library = library
        self.launches = []
        # Those of the next launches, if they are not the fixture's.
        self.formats = None
        self.on_launch = self.on_load = lambda: None
        self._hooks = Watcher(self._record), c.CFUNCTYPE(None)(lambda: self.on_load())
        library.fake_watch_launches(self._hooks[0])
        library.fake_watch_loads(self._hooks[1])
        library.fake_use_device(0)
        library.fake_variable.restype = c.c_void_p
        library.fake_code.restype = c.c_void_p

    def _record(self, symbol, config, arguments, device, cluster):
        symbol, config = symbol.decode(), config.contents
        formats = next((each for name, each in PARAMETERS.items() if name in symbol), ())
        formats = formats if self.formats is None else self.formats
        size = c.c_size_t()
        code = self.library.fake_code(c.byref(size))
        values = [
            value
            for i, each in enumerate(formats)
            for value in struct.unpack(each, c.string_at(arguments[i], struct.calcsize(each)))
        ]
        self.launches.append(
            SimpleNamespace(
                symbol=symbol,
                grid=tuple(config.grid),
                block=config.block[0],
                shared_memory=config.shared_memory,
                stream=config.stream or 0,
                cluster=cluster[0],
                attributes=config.attribute_count,
                code=c.string_at(code, size.value),
                device=device,
                values=values,
            )
        )
        self.on_launch()

    @property
    def last(self):
        return self.launches[-1]


@pytest.fixture(scope="session")
def fake_library(build_folder):
    # Once it is loaded, it is what the runtime finds under the driver's name.
    return c.CDLL(str(build_folder / "tests/python/libcuda.so.1"))


@pytest.fixture(autouse=True)
def driver(fake_library):
    return Driver(fake_library)
