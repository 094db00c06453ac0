// The softmax of each row, with one block for each. The rows of x are `pitch` elements apart.
#pragma once

#include "reduce.cuh"
#include "vector.cuh"

namespace ops {

template <class T, int Block>
__global__ void __launch_bounds__(Block)
    softmax(const T* x, T* out, int rows, int width, long long pitch) {
  __shared__ float maxima[Block / 32];
  __shared__ float sums[Block / 32];
  x += blockIdx.x * pitch;
  out += static_cast<long long>(blockIdx.x) * width;

  float most = -INFINITY;
  for (unsigned i = threadIdx.x; i < width; i += Block) most = fmaxf(most, float(x[i]));
  most = reduce_block(most, maxima, Maximum());

  float sum = 0;
  for (unsigned i = threadIdx.x; i < width; i += Block) sum += expf(float(x[i]) - most);
  sum = reduce_block(sum, sums, Sum());

  for (unsigned i = threadIdx.x; i < width; i += Block) out[i] = T(expf(float(x[i]) - most) / sum);
}

}  // namespace ops
