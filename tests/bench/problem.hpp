// The data that the benchmark's programs search, and their clock.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace bench {

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::exit(1);
}

/// The arguments of the scan. The bytes are small positive numbers in every element type.
struct Problem {
  int rows = 0;
  int dim = 0;
  int k = 8;
  unsigned queries = 0;
  void* data = nullptr;
  void* mask = nullptr;
  void* distances = nullptr;
  void* found = nullptr;

  Problem(int row_count, int dimension, unsigned query_count)
      : rows(row_count), dim(dimension), queries(query_count) {
    std::vector<unsigned char> bytes(sizeof(float) * rows * dim);
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = 48 + (i * 2654435761U >> 20U) % 16;
    std::vector<unsigned> words(rows / 32 + 2, 0xdeadbeefU);
    words[0] = 0;
    const size_t results = sizeof(int) * queries * (rows / 256 + 1) * k;
    require(cudaMalloc(&data, bytes.size()) == cudaSuccess &&
                cudaMalloc(&mask, words.size() * 4) == cudaSuccess &&
                cudaMalloc(&distances, results) == cudaSuccess &&
                cudaMalloc(&found, results) == cudaSuccess,
            "cudaMalloc");
    cudaMemcpy(data, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
    cudaMemcpy(mask, words.data(), words.size() * 4, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
  }

  [[nodiscard]] dim3 grid(int tile) const {
    return {static_cast<unsigned>((rows + tile - 1) / tile), queries};
  }
};

/// In milliseconds.
template <class Work>
double time_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace bench
