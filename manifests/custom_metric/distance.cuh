// Sums the metric over the coordinates of two points.
#pragma once

#include "metric.cuh"

namespace pairs {

__global__ void distances(const float* a, const float* b, int count, float* result) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) atomicAdd(result, metric(a[i], b[i]));
}

}  // namespace pairs
