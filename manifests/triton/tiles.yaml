package: tiles
architectures: [80, 90]
host_includes: cuda_fp16.h

axes:
  tile:
    large: {side: 128, warps: 8}
    small: {side: 64, warps: 4}
  causal: [false, true]

kernels:
  matmul:
    sources: matmul.py
    language: triton
    signature: void(const __half* a, const __half* b, __half* c, int m, int n, int k)
    constexpr: {BLOCK_M: $side, BLOCK_N: $side, BLOCK_K: 64}
    options: {num_warps: $warps, num_stages: 3}
    # An odd size or address then slows only the arrays that have it.
    specialize:
      - aligned: [a, b, c, n, k]
      - aligned: [a, k]
      - aligned: [b, c, n]
      - aligned: [m, n, k]
    call:
      arrays: {a: [m, k], b: [k, n], c: [m, n]}
      returns: c
      grid: ceil_div(m, $side) * ceil_div(n, $side)
      # The kernel's offsets have 32 bits.
      requires: max(m * k, k * n, m * n) < 1 << 31
      choose: tile

  attention:
    sources: attention.py
    language: triton
    # Only the descriptors need `heads`, so it comes after the function's own parameters.
    signature: >
      void(const __half* q, const __half* k, const __half* v, __half* out, int length, float scale,
      int heads)
    constexpr: {WIDTH: 64, QUERIES: 128, KEYS: 64, CAUSAL: $causal}
    options: {num_warps: 8, num_stages: 3}
    descriptors:
      q: {block: [1, QUERIES, WIDTH]}
      k: {block: [1, KEYS, WIDTH]}
      v: {block: [1, KEYS, WIDTH]}
      out: {block: [1, QUERIES, WIDTH]}
    defaults: {causal: false}
    call:
      arrays: {q: &all [heads, length, 64], k: *all, v: *all, out: *all}
      returns: out
      defaults: {scale: 0.125}
      grid: [ceil_div(length, 128), heads]
