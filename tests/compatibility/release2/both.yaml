# The source of both.cu12.kernpack and both.cu13.kernpack, which CUDA 12.9 and 13.0 built.
package: both
architectures: 80
kernels:
  copy:
    sources: copy.cuh
    signature: void(const float* x, float* out, int rows)
    constants: {major: __CUDACC_VER_MAJOR__}
    call: {arrays: {x: [rows, 32], out: [rows, 32]}, returns: out, grid: rows, block: 32}
