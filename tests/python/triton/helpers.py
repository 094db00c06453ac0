import triton
import triton.language as tl


@triton.jit
def places(SIZE: tl.constexpr):
    return tl.program_id(0) * SIZE + tl.arange(0, SIZE)


@triton.jit
def relu(x):
    return tl.maximum(x, 0)
