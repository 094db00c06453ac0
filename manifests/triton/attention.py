"""Fused attention, softmax(q k' * scale) v, which never stores the matrix of scores."""

import triton
import triton.language as tl

LOG2_E = tl.constexpr(1.4426950408889634)


@triton.jit
def attention(
    q: tl.tensor_descriptor,
    k: tl.tensor_descriptor,
    v: tl.tensor_descriptor,
    out: tl.tensor_descriptor,
    length: tl.tensor,
    scale: tl.tensor,
    WIDTH: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
    CAUSAL: tl.constexpr,
) -> None:
    """The arrays are descriptors of [heads, length, WIDTH], which read zeros past the end."""
    first, head = tl.program_id(0) * QUERIES, tl.program_id(1)
    queries = q.load([head, first, 0]).reshape(QUERIES, WIDTH)
    own = first + tl.arange(0, QUERIES)[:, None]
    peak = tl.full((QUERIES,), float("-inf"), tl.float32)
    weight = tl.zeros((QUERIES,), tl.float32)
    total = tl.zeros((QUERIES, WIDTH), tl.float32)
    end = tl.minimum(first + QUERIES, length) if CAUSAL else length
    for start in range(0, end, KEYS):
        keys = k.load([head, start, 0]).reshape(KEYS, WIDTH)
        others = start + tl.arange(0, KEYS)[None, :]
        seen = (others < length) & (others <= own) if CAUSAL else others < length
        scores = tl.where(seen, tl.dot(queries, keys.T) * (scale * LOG2_E), float("-inf"))
        # What has been summed so far is rescaled whenever a row's peak rises.
        higher = tl.maximum(peak, tl.max(scores, 1))
        shares, fading = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        values = v.load([head, start, 0]).reshape(KEYS, WIDTH)
        total = tl.dot(shares.to(values.dtype), values, total * fading[:, None])
        weight = weight * fading + tl.sum(shares, 1)
        peak = higher
    result = (total / weight[:, None]).to(queries.dtype)
    out.store([head, first, 0], result.reshape(1, QUERIES, WIDTH))
