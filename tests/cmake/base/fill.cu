// A kernel that costs nothing to compile.
__global__ void fill(int* out) { *out = 1; }
