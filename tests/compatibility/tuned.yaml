# The source of tuned.kernpack. Its results, and those of tuned_site.tuning, are a simulated device's.
package: tuned
architectures: 80
forms: ptx
tuning: tuned.tuning

axes: {block: [128, 32, 256], items: [4, 2]}

kernels:
  shift:
    sources: tuned.cuh
    entry: tuning::shift<float, $block, $items>
    signature: void(const float* x, float* out, int rows, int width, long long pitch)
    call:
      arrays: {x: {shape: [rows, width], strides: [pitch, 1]}, out: [rows, width]}
      returns: out
      grid: rows
      block: $block
      shared_memory: "$block == 256 && width > 2000 ? 1 << 20 : 0"
      requires: ["width % $items == 0", "aligned(x, $items)"]
      choose: [items, block]
