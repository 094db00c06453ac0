"""A small kernel for each way in which Triton launches one."""

import triton
import triton.language as tl
from helpers import places, relu
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma

# Gluon has renamed it.
copy_in = getattr(tma, "async_load", None) or tma.async_copy_global_to_shared


@triton.autotune(
    [triton.Config({"SIZE": 512}, num_warps=2), triton.Config({"SIZE": 1024}, num_warps=8)],
    key=["n"],
)
@triton.heuristics(
    {
        "WHOLE": lambda args: args["n"] % args["SIZE"] == 0,
        "BIASED": lambda args: args["bias"] is not None,
    }
)
@triton.jit
def add(
    x,
    bias,
    out,
    n,
    SIZE: tl.constexpr,
    WHOLE: tl.constexpr,
    BIASED: tl.constexpr,
    THEN: tl.constexpr = "",
):
    i = places(SIZE)
    inside = None if WHOLE else i < n
    value = tl.load(x + i, inside)
    if BIASED:
        value += tl.load(bias + i, inside)
    if THEN == "relu":
        value = relu(value)
    tl.store(out + i, value, inside)


@triton.heuristics({"SIZE": lambda args: min(max(triton.next_power_of_2(args["width"]), 128), 256)})
@triton.jit
def row_sums(x, out, rows, width, pitch, step, SIZE: tl.constexpr):
    total = tl.zeros((SIZE,), tl.float32)
    for start in range(0, width, SIZE):
        i = start + tl.arange(0, SIZE)
        total += tl.load(x + tl.program_id(0) * pitch + i * step, i < width, other=0)
    tl.store(out + tl.program_id(0), tl.sum(total))


@triton.jit
def double_described(x, out, columns, ROWS: tl.constexpr):
    for start in range(0, columns, 32):
        place = [tl.program_id(0) * ROWS, start]
        out.store(place, x.load(place) * 2)


@triton.jit
def double_describing(x, out, rows, columns):
    source = tl.make_tensor_descriptor(x, [rows, columns], [columns, 1], [16, 32])
    target = tl.make_tensor_descriptor(out, [rows, columns], [columns, 1], [16, 32])
    place = [tl.program_id(0) * 16, tl.program_id(1) * 32]
    target.store(place, source.load(place) * 2)


@triton.jit
def scale(x, out, n, factor, SIZE: tl.constexpr):
    i = places(SIZE)
    tl.store(out + i, tl.load(x + i, i < n) * factor, i < n)


@triton.jit
def numbers(out, flag, small, large, seed, real: tl.float64, half: tl.float16):
    tl.store(out, tl.where(flag, small + large + (seed >> 60).to(tl.int64) + real + half, -1))


@gluon.jit
def fetch(x, out):
    tile = gl.allocate_shared_memory(x.dtype, x.block_type.shape, x.layout)
    barrier = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(barrier, count=1)
    mbarrier.expect(barrier, x.block_type.nbytes)
    copy_in(x, [0, 0], barrier, tile)
    mbarrier.wait(barrier, 0)
    layout: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    rows = gl.arange(0, 16, gl.SliceLayout(1, layout))
    columns = gl.arange(0, 32, gl.SliceLayout(0, layout))
    gl.store(out + rows[:, None] * 32 + columns[None, :], tile.load(layout))
