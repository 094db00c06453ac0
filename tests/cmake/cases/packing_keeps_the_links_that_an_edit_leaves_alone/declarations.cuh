// The two slots.
__device__ int first();
__device__ int second();
