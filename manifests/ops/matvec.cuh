// out = a x, with one warp for each row. The rows of a are `pitch` elements apart.
#pragma once

#include "reduce.cuh"
#include "vector.cuh"

namespace ops {

template <class T, int Length>
__global__ void matvec(const T* a, const T* x, T* out, int rows, int width, long long pitch) {
  const unsigned row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  if (row >= rows) return;
  float sum = 0;
  for (unsigned i = threadIdx.x % 32 * Length; i < width; i += 32 * Length) {
    const Vector<T, Length> left = load<Length>(a + row * pitch + i);
    const Vector<T, Length> right = load<Length>(x + i);
    for (int j = 0; j < Length; ++j) sum += float(left.items[j]) * float(right.items[j]);
  }
  sum = reduce_warp(sum, Sum());
  if (threadIdx.x % 32 == 0) out[row] = T(sum);
}

}  // namespace ops
