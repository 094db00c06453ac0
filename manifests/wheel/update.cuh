// y += a * x, for a grid of any size.
#pragma once

template <class T>
__global__ void update(size_t n, T a, const T* x, T* y) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += stride) {
    y[i] += a * x[i];
  }
}
