// Kernels that pass a value through a variable.
static __device__ int level;
__global__ void fill(int* out) { level = 1001; }
__global__ void drain(int* out) { *out = level; }
