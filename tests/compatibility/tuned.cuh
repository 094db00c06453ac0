#pragma once

namespace tuning {

struct Step {
  float size;
};

template <class T, int Block, int Items>
__global__ void shift(const T* x, T* out, int /*rows*/, int width, long long pitch) {
  const Step step{1};
#pragma unroll 2
  for (int first = threadIdx.x * Items; first < width; first += Block * Items) {
    for (int i = first; i < first + Items; ++i)
      out[blockIdx.x * width + i] = x[blockIdx.x * pitch + i] + step.size;
  }
}

}  // namespace tuning
