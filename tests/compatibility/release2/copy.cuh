#pragma once

__global__ void copy(const float* x, float* out, int /*rows*/) {
  out[blockIdx.x * 32 + threadIdx.x] = x[blockIdx.x * 32 + threadIdx.x];
}
