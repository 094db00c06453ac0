"""What DLPack does not tell of a framework: its current stream, and how it allocates."""

import operator
import sys
from typing import Any, TypeAlias

from kernpack._errors import error_for

# Anything that has `__dlpack__` and is on a CUDA device.
Array: TypeAlias = Any
# A stream of PyTorch or CuPy, anything that has `__cuda_stream__`, or a handle.
Stream: TypeAlias = Any

# What `__dlpack__` takes for the legacy default stream, and for "order nothing".
_LEGACY, _UNORDERED = 1, -1


class Framework:
    """Any producer of DLPack. Its arrays are asked to be ready for the stream of the launch."""

    has_stream = False
    # Either holds for all its arrays, whatever their flags say.
    read_only = False
    writable = False

    def stream(self, device: int) -> int:
        return 0

    def export(self, array: Array, stream: int | None) -> object:
        stream = _UNORDERED if stream is None else stream or _LEGACY
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
        except TypeError:
            return array.__dlpack__(stream=stream)
        except (BufferError, RuntimeError, ValueError):
            # A producer of host memory complains of the stream, which is beside the point.
            if array.__dlpack_device__()[0] == 1:
                raise BufferError("it is in host memory, and must be on a CUDA device") from None
            raise

    def order(self, array: Array, stream: int) -> None:
        """Makes another framework's stream wait for the work on the array."""
        self.export(array, stream)

    def empty(self, like: Array, shape: list[int], dtype: str) -> Array | None:
        if self.read_only or not hasattr(like, "__array_namespace__"):
            return None
        space = like.__array_namespace__()
        return space.empty(tuple(shape), dtype=getattr(space, dtype), device=like.device)

    def check_complex(self, array: Array) -> None:
        """Raises if the array's memory does not hold its values."""


class _Torch(Framework):
    has_stream = True
    writable = True

    def __init__(self) -> None:
        self._torch = sys.modules["torch"]

    def stream(self, device: int) -> int:
        return int(self._torch.cuda.current_stream(device).cuda_stream)

    def export(self, array: Array, stream: int | None) -> object:
        return super().export(array.detach(), stream)

    def empty(self, like: Array, shape: list[int], dtype: str) -> Array:
        return like.new_empty(shape, dtype=getattr(self._torch, dtype))

    def check_complex(self, array: Array) -> None:
        if array.is_conj():
            raise BufferError("it is a conjugate view; call resolve_conj() first")


class _CuPy(Framework):
    has_stream = True

    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def stream(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream(device).ptr)

    def empty(self, like: Array, shape: list[int], dtype: str) -> Array:
        with like.device:
            return self._cupy.empty(shape, dtype=dtype)


class _Jax(Framework):
    # Its arrays are immutable, and it exports them without that flag.
    read_only = True


def framework_of(kind: type) -> Framework:
    modules = {base.__module__.partition(".")[0] for base in kind.__mro__}
    for name, framework in (("torch", _Torch), ("cupy", _CuPy), ("jaxlib", _Jax), ("jax", _Jax)):
        if name in modules:
            return framework()
    return Framework()


def stream_handle(stream: Stream) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle: Any = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not hasattr(handle, "__index__") or operator.index(handle) < 0:
        raise error_for("invalid_argument", f"'stream' must be a CUDA stream, not {stream!r}")
    return operator.index(handle)


def current(stream: Stream | None = None) -> tuple[int, int]:
    """The device and stream for work that no array places. -1 is the calling thread's device."""
    device, handle = -1, 0
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and torch.cuda.is_initialized():
        device, handle = torch.cuda.current_device(), torch.cuda.current_stream().cuda_stream
    if cupy is not None and not handle:
        device, handle = cupy.cuda.runtime.getDevice(), cupy.cuda.get_current_stream().ptr
    return device, handle if stream is None else stream_handle(stream)
