// Calls the example's kernels from C++. No grid, block or variant is named here.
#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdio>
#include <vector>

#include <ops/kernels.hpp>

int main() try {
  constexpr int rows = 3;
  constexpr int width = 101;
  std::vector<float> values(std::size_t{rows} * width, 2.0F);
  const std::size_t bytes = values.size() * sizeof(float);
  void* memory = nullptr;
  if (cudaMalloc(&memory, 2 * bytes) != cudaSuccess) {
    std::printf("No GPU, so nothing was launched. A block of 256 needs %lld bytes of scratch.\n",
                ops::rms_norm<float>({.veclen = 4, .block = 256}).constant("scratch"));
    return 0;
  }
  auto* const x = static_cast<float*>(memory);
  float* const out = x + values.size();
  cudaMemcpy(x, values.data(), bytes, cudaMemcpyHostToDevice);

  // The first row of x serves as the weight and the bias. Each element becomes 2, 4, and 1 / width.
  cudaStream_t stream = nullptr;
  ops::call::rms_norm(stream, x, x, out, rows, width);
  ops::call::activate({.activation = ops::Activation::relu}, stream, out, x, out, rows, width);
  ops::call::softmax(stream, out, x, rows, width, width);

  cudaMemcpy(values.data(), x, bytes, cudaMemcpyDeviceToHost);
  cudaFree(x);
  std::printf("The softmax of %d equal values is %g\n", width, values.back());
  return std::abs(values.back() * width - 1) < 1e-5F ? 0 : 1;
} catch (const kernpack::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
