// Uses a constant from each generated header.
__global__ void sum(int* out) { *out = own + passed_on + by_target; }
