#pragma once

namespace stored {

template <int Step>
__device__ int add(int value) {
  return value + Step;
}
template <int Step>
__device__ int multiply(int value) {
  return value * Step;
}

}  // namespace stored
