// out = x / sqrt(mean(x * x) + epsilon) * weight, with one block for each row.
#pragma once

#include "reduce.cuh"
#include "vector.cuh"

namespace ops {

template <class T, int Block>
struct Scratch {
  float sums[Block / 32];
};

template <class T, int Block, int Length>
__global__ void __launch_bounds__(Block)
    rms_norm(const T* x, const T* weight, T* out, int rows, int width, float epsilon) {
  extern __shared__ float memory[];
  auto& scratch = *reinterpret_cast<Scratch<T, Block>*>(memory);
  x += static_cast<long long>(blockIdx.x) * width;
  out += static_cast<long long>(blockIdx.x) * width;

  float sum = 0;
  for (unsigned i = threadIdx.x * Length; i < width; i += Block * Length) {
    for (const float value : load<Length>(x + i).items) sum += value * value;
  }
  const float scale = rsqrtf(reduce_block(sum, scratch.sums, Sum()) / width + epsilon);

  for (unsigned i = threadIdx.x * Length; i < width; i += Block * Length) {
    Vector<T, Length> values = load<Length>(x + i);
    for (int j = 0; j < Length; ++j)
      values.items[j] = T(float(values.items[j]) * scale * float(weight[i + j]));
    store(out + i, values);
  }
}

}  // namespace ops
