// The product by one warpgroup instruction, which only sm_90a has.
#pragma once

#include "shape.cuh"

namespace tiles {

/// wgmma reads 8 x 8 core matrices of 128 bytes. Here the two along k lie side by side.
__device__ inline int core_matrix_offset(int cell) {
  const int row = cell / k;
  const int column = cell % k;
  return row / 8 * 128 + column / 8 * 64 + row % 8 * 8 + column % 8;
}

/// An address, the bytes to the next core matrix along k, and those to the next 8 rows.
__device__ inline unsigned long long descriptor(const __half* tile) {
  const unsigned long long address = __cvta_generic_to_shared(tile);
  return (address & 0x3ffff) >> 4 | (128ULL >> 4) << 16 | (256ULL >> 4) << 32;
}

__device__ inline void multiply_wgmma(const __half* a, const __half* b, float* c) {
  __shared__ __align__(128) __half a_tile[m * k];
  __shared__ __align__(128) __half b_tile[n * k];
  for (int cell = threadIdx.x; cell < m * k; cell += threads) {
    a_tile[core_matrix_offset(cell)] = a[blockIdx.x * m * k + cell];
  }
  b_tile[core_matrix_offset(threadIdx.x)] = b[threadIdx.x];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();

  float d[4] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;\n"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;\n"
      "wgmma.commit_group.sync.aligned;\n"
      "wgmma.wait_group.sync.aligned 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "l"(descriptor(a_tile)), "l"(descriptor(b_tile))
      : "memory");

  const int row = blockIdx.x * m + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const int column = threadIdx.x % 4 * 2;
  for (int i = 0; i < 4; ++i) c[(row + i / 2 * 8) * n + column + i % 2] = d[i];
}

}  // namespace tiles
