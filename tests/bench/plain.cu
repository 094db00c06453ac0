// One combination as a plain template, with its slots defined in the same file. The macros come
// from the command line, and each copy renames the namespace.
#include "functions.cuh"
#include "scan.cuh"

namespace search {
__device__ float metric(float sum, float a, float b) { return BENCH_METRIC(sum, a, b); }
__device__ bool filter(const unsigned* mask, int row) { return BENCH_FILTER(mask, row); }
__device__ float finish(float sum) { return BENCH_FINISH(sum); }
}  // namespace search

#ifdef BENCH_INSTANCES
#include BENCH_INSTANCES
#else
#include "problem.hpp"

void BENCH_NAME(const bench::Problem& problem) {
  const auto* data = static_cast<const BENCH_TYPE*>(problem.data);
  search::scan<BENCH_TYPE, BENCH_BLOCK, BENCH_ITEMS, BENCH_ASCENDING>
      <<<problem.grid(BENCH_BLOCK * BENCH_ITEMS), BENCH_BLOCK>>>(
          data, data, static_cast<const unsigned*>(problem.mask), problem.rows, problem.dim,
          problem.k, static_cast<float*>(problem.distances), static_cast<int*>(problem.found));
}
#endif
