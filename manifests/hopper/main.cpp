// The same launch on every device; the package picks the body.
#include <cuda_runtime_api.h>

#include <cstdio>

#include <hopper/kernels.hpp>

namespace {

constexpr int rows = 256;
constexpr int columns = 8;
constexpr int depth = 16;

struct Matrices {
  __half a[rows][depth];
  __half b[columns][depth];
  float c[rows][columns];
};

}  // namespace

int main() try {
  const auto multiply = hopper::multiply();
  void* memory = nullptr;
  if (cudaMallocHost(&memory, sizeof(Matrices)) != cudaSuccess) {
    std::printf("No GPU, so nothing was launched. Linked: %zu bytes for 8.0, %zu for 9.0.\n",
                multiply.link_for({8, 0}).size(), multiply.link_for({9, 0}).size());
    return 0;
  }
  Matrices& data = *static_cast<Matrices*>(memory);
  for (int i = 0; i < depth; ++i) {
    for (int row = 0; row < rows; ++row)
      data.a[row][i] = static_cast<float>((row * 3 + i * i) % 11);
    for (int row = 0; row < columns; ++row)
      data.b[row][i] = static_cast<float>((row * i + row) % 7);
  }

  multiply.launch({.grid = rows / 64, .block = 128}, data.a[0], data.b[0], data.c[0]);
  multiply.check();

  int wrong = 0;
  for (int cell = 0; cell < rows * columns; ++cell) {
    float sum = 0;
    for (int i = 0; i < depth; ++i) {
      sum += __half2float(data.a[cell / columns][i]) * __half2float(data.b[cell % columns][i]);
    }
    wrong += data.c[cell / columns][cell % columns] != sum ? 1 : 0;
  }
  cudaFreeHost(memory);
  std::printf("ran the body for sm_%s: %d wrong results\n",
              multiply.choice().architecture.name().c_str(), wrong);
  return wrong == 0 ? 0 : 1;
} catch (const kernpack::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
