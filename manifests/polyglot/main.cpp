// Finds the nearest of three points to the origin. Each metric's language gives another answer.
#include <cuda_runtime_api.h>

#include <cstdio>

#include <polyglot/kernels.hpp>

namespace {

struct Data {
  /// Column-major: the points are (0, 9), (3, 7) and (6, 6).
  float points[2][3] = {{0, 3, 6}, {9, 7, 6}};
  float query[2] = {};
  float distance = 0;
  int row = -1;
};

struct Expected {
  const char* language;
  polyglot::Metric metric;
  int row;
  float distance;
};

}  // namespace

int main() try {
  void* memory = nullptr;
  const bool has_gpu = cudaMallocHost(&memory, sizeof(Data)) == cudaSuccess;
  bool right = true;
  for (const Expected& expected : {Expected{"CUDA C++", polyglot::Metric::l2, 1, 58},
                                   Expected{"LLVM IR", polyglot::Metric::l1, 0, 9},
                                   Expected{"Python", polyglot::Metric::chebyshev, 2, 6}}) {
    const auto scan = polyglot::scan({.metric = expected.metric});
    if (!has_gpu) {
      std::printf("%s: linked to %zu bytes for 9.0; no GPU, so nothing was launched\n",
                  expected.language, scan.link_for({9, 0}).size());
      continue;
    }
    Data& data = *static_cast<Data*>(memory) = {};
    scan.launch({.grid = 1, .block = 128}, data.points[0], data.query, nullptr, 3, 2, 1,
                &data.distance, &data.row);
    scan.check();
    std::printf("%s: point %d is nearest, at %g\n", expected.language, data.row, data.distance);
    right = right && data.row == expected.row && data.distance == expected.distance;
  }
  cudaFreeHost(memory);
  return right ? 0 : 1;
} catch (const kernpack::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
