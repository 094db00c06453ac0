// The smallest use of kernpack: one kernel, launched beside ordinary CUDA runtime calls.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <vector>

#include <demo/kernels.hpp>

int main() try {
  constexpr int n = 1000;
  std::vector<float> values(n, 1.0F);
  void* memory = nullptr;
  if (cudaMalloc(&memory, n * sizeof(float)) != cudaSuccess) {
    std::printf("No GPU, so nothing was launched. Linked for 9.0, the kernel has %zu bytes.\n",
                demo::saxpy().link_for({9, 0}).size());
    return 0;
  }
  auto* const x = static_cast<float*>(memory);
  cudaMemcpy(x, values.data(), n * sizeof(float), cudaMemcpyHostToDevice);

  demo::saxpy().launch({.grid = (n + 255) / 256, .block = 256}, n, 2.0F, x, x);

  cudaMemcpy(values.data(), x, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(x);
  std::printf("2 * 1 + 1 = %g\n", values.back());
  return values == std::vector<float>(n, 3.0F) ? 0 : 1;
} catch (const kernpack::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
