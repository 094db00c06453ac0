// The native kernel of version2.kernpack.
__global__ void fill(float* value) { *value = 7; }
