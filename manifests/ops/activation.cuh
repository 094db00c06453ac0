// The slot `activation`, and its implementations.
#pragma once

namespace ops {

__device__ float activation(float x);

__device__ inline float gelu(float x) { return 0.5F * x * (1 + erff(x * 0.70710678F)); }

// This keeps a NaN, which fmaxf would drop.
__device__ inline float relu(float x) { return x < 0 ? 0 : x; }

__device__ inline float silu(float x) { return x / (1 + expf(-x)); }

}  // namespace ops
