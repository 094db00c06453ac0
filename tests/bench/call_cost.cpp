// Prints the host's microseconds for a call, and for the look-up and launch that it replaces.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <vector>

#include <ops/kernels.hpp>

namespace {

/// So few that the driver's queue never fills.
constexpr int launches = 200;

template <class Launch>
double microseconds(const Launch& launch) {
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) launch();
  const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
  return spent.count() / launches;
}

}  // namespace

int main() {
  constexpr int rows = 4;
  constexpr int width = 1024;
  void* memory = nullptr;
  cudaStream_t stream = nullptr;
  if (cudaMalloc(&memory, sizeof(float) * 2 * rows * width) != cudaSuccess ||
      cudaStreamCreate(&stream) != cudaSuccess)
    return 1;
  auto* const x = static_cast<float*>(memory);
  float* const out = x + std::ptrdiff_t{rows} * width;
  std::array<std::vector<double>, 2> times;
  for (int round = 0; round < 1001; ++round) {
    times[0].push_back(microseconds([&] { ops::call::rms_norm(stream, x, x, out, rows, width); }));
    times[1].push_back(microseconds([&] {
      ops::rms_norm<float>({.veclen = 4, .block = 256})
          .launch({.grid = rows, .block = 256, .shared_memory = 32, .stream = stream}, x, x, out,
                  rows, width, 1e-6F);
    }));
  }
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    std::printf("%f\n", each[each.size() / 2]);
  }
}
