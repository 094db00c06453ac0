import triton
import triton.language as tl


@triton.jit
def copy(x, out, rows, SIZE: tl.constexpr):
    row = tl.program_id(0)
    tl.store(out + row * SIZE + tl.arange(0, SIZE)[None, :], x.load([row, 0]))
