// The product on any device.
#pragma once

#include "shape.cuh"

namespace tiles {

__device__ inline void multiply_generic(const __half* a, const __half* b, float* c) {
  for (int cell = threadIdx.x; cell < m * n; cell += threads) {
    const int row = blockIdx.x * m + cell / n;
    float sum = 0;
    for (int i = 0; i < k; ++i)
      sum += __half2float(a[row * k + i]) * __half2float(b[cell % n * k + i]);
    c[row * n + cell % n] = sum;
  }
}

}  // namespace tiles
