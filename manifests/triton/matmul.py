"""A matrix product. Triton's own launch of it works too, and then tunes it."""

import triton
import triton.language as tl


@triton.jit
def tile_of(
    program: tl.tensor, m: tl.tensor, n: tl.tensor, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """Programs go down bands of eight tiles, so that neighbours find each other's data in L2."""
    band_size = 8 * tl.cdiv(n, BLOCK_N)
    top = program // band_size * 8
    height = tl.minimum(tl.cdiv(m, BLOCK_M) - top, 8)
    return top + program % band_size % height, program % band_size // height


@triton.autotune(
    [
        triton.Config({"BLOCK_M": 128, "BLOCK_N": 128, "BLOCK_K": 64}, num_warps=8),
        triton.Config({"BLOCK_M": 64, "BLOCK_N": 64, "BLOCK_K": 64}, num_warps=4),
    ],
    key=["m", "n", "k"],
)
@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    BLOCK_M: tl.constexpr,
    BLOCK_N: tl.constexpr,
    BLOCK_K: tl.constexpr,
) -> None:
    row, column = tile_of(tl.program_id(0), m, n, BLOCK_M, BLOCK_N)
    rows = (row * BLOCK_M + tl.arange(0, BLOCK_M))[:, None]
    columns = (column * BLOCK_N + tl.arange(0, BLOCK_N))[None, :]
    total = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for start in range(0, k, BLOCK_K):
        inner = start + tl.arange(0, BLOCK_K)
        across, down = inner[None, :], inner[:, None]
        left = tl.load(a + rows * k + across, (rows < m) & (across < k), other=0)
        right = tl.load(b + down * n + columns, (down < k) & (columns < n), other=0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))
