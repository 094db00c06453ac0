// Several elements that are loaded and stored as one.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace ops {

template <class T, int Length>
struct alignas(sizeof(T) * Length) Vector {
  T items[Length];
};

template <int Length, class T>
__device__ Vector<T, Length> load(const T* address) {
  return *reinterpret_cast<const Vector<T, Length>*>(address);
}

template <class T, int Length>
__device__ void store(T* address, const Vector<T, Length>& vector) {
  *reinterpret_cast<Vector<T, Length>*>(address) = vector;
}

}  // namespace ops
