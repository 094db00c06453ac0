// The slot, as both sides see it.
__device__ int value();
