#pragma once

#include <kernpack/device_error.cuh>

namespace stored {

__device__ int calls;

__global__ void apply(int* value) {
  if (*value < 0) KERNPACK_RAISE("{} is negative", *value);
  ++calls;
  *value = second(first(*value));
}

}  // namespace stored
