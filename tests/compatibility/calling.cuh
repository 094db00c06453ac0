// The kernels of calling.yaml.
#pragma once

struct Matrix {
  const float* values;
  int size[2];
  long long pitch;
};

template <class T, int Step>
__global__ void fill(T* out, int count, float value) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * Step;
  for (int i = first; i < first + Step && i < count; ++i) out[i] = T(value);
}

__global__ void first_column(Matrix matrix, const float* bias, float* out) {
  out[blockIdx.x] = matrix.values[blockIdx.x * matrix.pitch] + (bias != nullptr ? *bias : 0);
}
