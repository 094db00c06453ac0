// The kernels of tests/fixture/tuning.cuh for the host, each with a made-up time.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <thread>

#include "base/text.hpp"
#include "python/simulated_device.hpp"

namespace {

using kernpack::detail::contains;

enum Flaw { none, fine, rounds, wrong, lazy, peeks, before, after, input, crashes, slow };

/// Of a name such as "void tuning::shift<float, 128, 4>(...)".
int last_template_argument(const std::string& name) {
  const size_t end = name.find(">(");
  return std::stoi(name.substr(name.find_last_of(" <", end) + 1));
}

/// The best block is a quarter of the width, and two items are best up to 99 rows and four beyond.
double shift(const FakeLaunch& launch, int items) {
  const int rows = launch.argument<int>(2);
  const int width = launch.argument<int>(3);
  for (long long row = 0; row < rows; ++row) {
    for (int i = 0; i < width; ++i) {
      launch.argument<float*>(1)[row * width + i] =
          launch.argument<const float*>(0)[row * launch.argument<long long>(4) + i] + 1;
    }
  }
  return 1e4 * (1 + 0.2 * std::abs(std::log2(4.0 * launch.config.blockDimX / width)) +
                0.1 * std::abs(std::log2(items / (rows < 100 ? 2.0 : 4.0))));
}

template <class T>
std::optional<double> flawed(const FakeLaunch& launch, int flaw) {
  auto* const x = launch.argument<T*>(0);
  auto* const out = launch.argument<T*>(1);
  const int last = launch.argument<int>(2) - 1;
  const double rounding = sizeof(T) == 8 ? 1e-12 : sizeof(T) == 4 ? 1e-5 : 1e-3;
  for (int i = 0; i < last + (flaw == lazy ? 0 : 1); ++i) {
    const double value = static_cast<double>(x[i + (flaw == peeks && i == last ? 1 : 0)]) / 2;
    out[i] = T(value * (flaw == wrong && i == last ? 1.25 : flaw == rounds ? 1 + rounding : 1));
  }
  if (flaw == before) out[-1] = T(1);
  if (flaw == after) out[last + 1] = T(1);
  if (flaw == input) x[last] = T(7);
  if (flaw == slow) std::this_thread::sleep_for(std::chrono::seconds(3));
  if (flaw == crashes) return std::nullopt;
  return flaw == none ? 3e4 : flaw <= rounds ? 5e3 : 2e3;
}

std::optional<double> sum_segments(const FakeLaunch& launch) {
  const auto* const offsets = launch.argument<const int*>(1);
  const int segments = launch.argument<int>(3);
  if (offsets[segments] != launch.argument<int>(4)) return std::nullopt;
  for (int segment = 0; segment < segments; ++segment) {
    float sum = 0;
    for (int i = offsets[segment]; i < offsets[segment + 1]; ++i)
      sum += launch.argument<const float*>(0)[i];
    launch.argument<float*>(2)[segment] = sum;
  }
  return 1e3 * launch.config.blockDimX;
}

/// No block is more than half a percent faster than another.
std::optional<double> in_place(const FakeLaunch& launch) {
  for (int i = 0; i < launch.argument<int>(2); ++i) {
    float& value = launch.argument<float*>(0)[i];
    if (value > 1) return std::nullopt;
    value += launch.argument<float>(3);
    if (auto* const notes = launch.argument<unsigned*>(1)) notes[i] = launch.config.blockDimX;
  }
  return 2e5 - launch.config.blockDimX;
}

}  // namespace

std::optional<double> simulate_kernel(const FakeLaunch& launch) {
  const std::string name = kernpack::detail::demangle(launch.kernel);
  const int last = last_template_argument(name);
  if (contains(name, "shift")) return shift(launch, last);
  if (contains(name, "flawed<float")) return flawed<float>(launch, last);
  if (contains(name, "flawed<double")) return flawed<double>(launch, last);
  if (contains(name, "flawed<__half")) return flawed<__half>(launch, last);
  if (contains(name, "flawed")) return flawed<__nv_bfloat16>(launch, last);
  return contains(name, "sum_segments") ? sum_segments(launch) : in_place(launch);
}
