"""y += a * x on the GPU, for PyTorch and CuPy arrays."""

from typing import Any

from ._native import link_for, update

__all__ = ["axpy", "link_for"]


def axpy(a: float, x: Any, y: Any) -> None:
    """Updates y in place, on its device and in order with its framework's current stream.

    x and y are contiguous vectors of one length, both float32 or both float64.
    """
    if hasattr(y, "data_ptr"):
        import torch

        with torch.cuda.device(y.device):
            update(a, x, y, torch.cuda.current_stream().cuda_stream)
    else:
        import cupy

        with y.device:
            update(a, x, y, cupy.cuda.get_current_stream().ptr)
