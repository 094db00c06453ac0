// Calls two Triton kernels from C++, with no Python, and checks them on the host.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <vector>

#include <tiles/kernels.hpp>

namespace {

/// Numbers between -1 and 1, in memory that the host and the device both reach.
class Matrix {
 public:
  Matrix(int rows, int columns) : columns_(columns) {
    void* memory = nullptr;
    if (cudaMallocManaged(&memory, sizeof(__half) * rows * columns) != cudaSuccess)
      throw std::bad_alloc();
    items_.reset(static_cast<__half*>(memory));
    static float seed = 0;
    std::generate_n(data(), rows * columns, [] { return __half(std::sin(seed += 1.7F)); });
  }

  [[nodiscard]] __half* data() const { return items_.get(); }
  float operator()(int row, int column) const { return data()[row * columns_ + column]; }

 private:
  int columns_;
  std::unique_ptr<__half, cudaError_t (*)(void*)> items_{nullptr, cudaFree};
};

bool is_near(float found, float expected) {
  return std::abs(found - expected) <= 0.005F * (1 + std::abs(expected));
}

bool product_is_right(int m, int n, int k) {
  const Matrix a(m, k);
  const Matrix b(k, n);
  const Matrix c(m, n);
  tiles::call::matmul(nullptr, a.data(), b.data(), c.data(), m, n, k);
  bool right = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; right && i < m * n; ++i) {
    float sum = 0;
    for (int inner = 0; inner < k; ++inner) sum += a(i / n, inner) * b(inner, i % n);
    right = is_near(c(i / n, i % n), sum);
  }
  std::printf("%d x %d times %d x %d: %s\n", m, k, k, n, right ? "right" : "WRONG");
  return right;
}

bool attention_is_right(int heads, int length, bool causal) {
  constexpr int width = 64;
  constexpr float scale = 0.125F;
  const Matrix q(heads * length, width);
  const Matrix k(heads * length, width);
  const Matrix v(heads * length, width);
  const Matrix out(heads * length, width);
  tiles::call::attention({.causal = causal}, nullptr, q.data(), k.data(), v.data(), out.data(),
                         length, scale, heads);
  bool right = cudaDeviceSynchronize() == cudaSuccess;
  for (int row = 0; right && row < heads * length; ++row) {
    const int first = row - row % length;
    std::vector<float> total(width);
    float weight = 0;
    for (int other = first; other < (causal ? row + 1 : first + length); ++other) {
      float score = 0;
      for (int i = 0; i < width; ++i) score += q(row, i) * k(other, i);
      const float share = std::exp(score * scale);
      weight += share;
      for (int i = 0; i < width; ++i) total[i] += share * v(other, i);
    }
    for (int i = 0; i < width; ++i) right &= is_near(out(row, i), total[i] / weight);
  }
  std::printf("%sattention over %d tokens: %s\n", causal ? "causal " : "", length,
              right ? "right" : "WRONG");
  return right;
}

}  // namespace

int main() try {
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    const std::size_t bytes = tiles::attention({}).link_for({9, 0}).size();
    std::printf("No GPU, so nothing was launched. Attention for 9.0 has %zu bytes.\n", bytes);
    return 0;
  }
  // Round sizes get code with wide loads, and the others code that assumes less.
  const bool right = product_is_right(256, 256, 128) && product_is_right(100, 256, 128) &&
                     product_is_right(99, 77, 55) && attention_is_right(2, 256, false) &&
                     attention_is_right(3, 201, true);
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
