// The slot that stays.
__device__ inline int two() { return 2; }
