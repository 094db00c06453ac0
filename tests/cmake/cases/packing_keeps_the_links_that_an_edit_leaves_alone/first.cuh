// The slot that is edited.
__device__ inline int one() { return 1; }
