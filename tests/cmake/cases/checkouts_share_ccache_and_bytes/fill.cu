// Holds what usually ties code to a checkout: a file's name, and internal linkage.
#include <cassert>

#include <value.cuh>

namespace {
__device__ __noinline__ int checked(const int* in) {
  assert(*in != 0);
  return value;
}
}  // namespace

__global__ void fill(int* out) { *out = checked(out); }
