// The device code of functions.kernpack.
#pragma once

namespace old::detail {

__device__ int first(int value);
__device__ int second(int value);

template <int Step>
__device__ int add(int value) {
  return value + Step;
}
template <int Step>
__device__ int multiply(int value) {
  return value * Step;
}

template <class T>
__global__ void apply(T* value) {
  *value = second(first(1000));
}

}  // namespace old::detail
