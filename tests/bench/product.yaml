# A space of 216 configurations for the tuner.
package: tiles
architectures: 75

axes:
  threads_x: [16, 8, 32]
  threads_y: [16, 4, 8]
  rows: [4, 1, 2, 8]
  columns: [4, 1, 2]
  depth: [16, 32]

kernels:
  product:
    sources: product.cuh
    entry: product<$threads_x, $threads_y, $rows, $columns, $depth>
    signature: void(const float* a, const float* b, float* c, int m, int n, int k)
    call:
      arrays: {a: [m, k], b: [k, n], c: [m, n]}
      returns: c
      grid: ["ceil_div(n, $threads_x * $columns)", "ceil_div(m, $threads_y * $rows)"]
      block: [$threads_x, $threads_y]
      choose: [threads_x, threads_y, rows, columns, depth]
