// Both sides of calls between compilers. CALLER selects the kernels and CALLEE the functions.
#include <cuda_fp16.h>

struct Pair {
  float key;
  int value;
};
struct Padded {
  double weight;
  char tag;
};
struct Span {
  const unsigned* data;
  int size;
};

extern "C" {
__device__ bool is_odd(const unsigned* words, int index, bool invert);
__device__ signed char negate(signed char value);
__device__ Pair swap_halves(Pair pair);
__device__ Padded reweigh(Padded padded, float factor);
__device__ float4 rotate(float4 vector);
__device__ __half halve(__half value);
__device__ __half2 swap_lanes(__half2 value);
__device__ unsigned last_of(Span span);

#ifdef CALLEE
__device__ bool is_odd(const unsigned* words, int index, bool invert) {
  return (words[index] & 1) != invert;
}
__device__ signed char negate(signed char value) { return -value; }
__device__ Pair swap_halves(Pair pair) { return {float(pair.value), int(pair.key)}; }
__device__ Padded reweigh(Padded padded, float factor) {
  return {padded.weight * factor, char(padded.tag + 1)};
}
__device__ float4 rotate(float4 vector) { return {vector.y, vector.z, vector.w, vector.x}; }
__device__ __half halve(__half value) { return __float2half(__half2float(value) / 2); }
__device__ __half2 swap_lanes(__half2 value) { return __lowhigh2highlow(value); }
__device__ unsigned last_of(Span span) { return span.data[span.size - 1]; }
#endif

#ifdef CALLER
__global__ void values(const unsigned* in, unsigned* out) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int small = in[thread] % 100;
  out += thread * 32;
  out[0] = is_odd(in, thread, small > 50);
  out[1] = negate(small);
  const Pair pair = swap_halves({float(small), thread});
  out[2] = pair.key * 1000 + pair.value;
  const Padded padded = reweigh({double(small), char(thread % 100)}, 3);
  out[3] = padded.weight * 1000 + padded.tag;
  const float4 vector = rotate({1, float(small), 3, float(thread)});
  out[4] = vector.x * 1000 + vector.z;
  out[5] = __half_as_ushort(halve(__float2half(small)));
  out[6] = __low2float(swap_lanes(__floats2half2_rn(1, small)));
}

__global__ void pointer_in_struct(const unsigned* in, unsigned* out) {
  out[threadIdx.x] = last_of({in, int(threadIdx.x) + 1});
}
#endif
}
