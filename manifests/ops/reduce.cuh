// Reductions whose result every thread gets.
#pragma once

namespace ops {

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Maximum {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Combine>
__device__ float reduce_warp(float value, Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  return value;
}

/// `partial` is shared memory that no other reduction of the block uses.
template <int Warps, class Combine>
__device__ float reduce_block(float value, float (&partial)[Warps], Combine combine) {
  value = reduce_warp(value, combine);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  value = partial[0];
  for (int warp = 1; warp < Warps; ++warp) value = combine(value, partial[warp]);
  return value;
}

}  // namespace ops
