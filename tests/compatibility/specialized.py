import triton
import triton.language as tl


@triton.jit
def gather(table, bias, out, rows, step, SIZE: tl.constexpr):
    tile = table.load([tl.program_id(0) * SIZE, 0])
    if bias is not None:
        tile += tl.load(bias + tl.arange(0, SIZE) * step)[None, :]
    target = tl.make_tensor_descriptor(out, [rows, SIZE], [SIZE, 1], [SIZE, SIZE])
    target.store([tl.program_id(0) * SIZE, 0], tile)
