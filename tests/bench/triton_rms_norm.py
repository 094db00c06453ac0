"""The example's rms_norm, for Triton."""

import triton
import triton.language as tl


@triton.jit
def rms_norm(x, weight, out, width, epsilon, block: tl.constexpr):
    columns = tl.arange(0, block)
    inside = columns < width
    row = tl.program_id(0) * width + columns
    values = tl.load(x + row, mask=inside, other=0)
    scale = tl.rsqrt(tl.sum(values * values) / width + epsilon)
    tl.store(out + row, values * scale * tl.load(weight + columns, mask=inside), mask=inside)
