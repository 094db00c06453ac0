// out = activation(x + bias), where the bias has one element for each column or is null.
#pragma once

#include "activation.cuh"
#include "vector.cuh"

namespace ops {

template <class T, int Length>
__global__ void activate(const T* x, const T* bias, T* out, int rows, int width) {
  const long long count = static_cast<long long>(rows) * width;
  const long long step = static_cast<long long>(gridDim.x) * blockDim.x * Length;
  const long long first = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  for (long long i = first * Length; i < count; i += step) {
    Vector<T, Length> values = load<Length>(x + i);
    const auto offsets = bias != nullptr ? load<Length>(bias + i % width) : Vector<T, Length>{};
    for (int j = 0; j < Length; ++j)
      values.items[j] = T(activation(float(values.items[j]) + float(offsets.items[j])));
    store(out + i, values);
  }
}

}  // namespace ops
