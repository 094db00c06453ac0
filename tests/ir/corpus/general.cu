// Ordinary CUDA for every architecture. Both clang and nvcc compile it, and the results must agree.
// Each kernel runs as 2 blocks of 64 threads, reads random words and has 32 words a thread to fill.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>

#define KERNEL(name) extern "C" __global__ void name(const unsigned* in, unsigned* out)

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ float real(unsigned word) { return static_cast<int>(word % 4001 - 2000) / 64.0f; }

struct Row {
  __device__ explicit Row(unsigned* out) : next(out + thread() * 32) {}
  __device__ void put(unsigned value) { *next++ = value; }
  __device__ void put_real(float value) { put(__float_as_uint(value)); }
  __device__ void put_wide(unsigned long long value) { put(value ^ (value >> 32)); }
  unsigned* next;
};

__constant__ unsigned primes[4] = {2, 3, 5, 7};
extern __shared__ unsigned dynamic_tile[];

KERNEL(shared_memory) {
  __shared__ unsigned tile[8][8];
  tile[threadIdx.x / 8][threadIdx.x % 8] = in[thread()];
  dynamic_tile[threadIdx.x] = in[thread()] * primes[threadIdx.x % 4];
  __syncthreads();
  Row row(out);
  row.put(tile[threadIdx.x % 8][threadIdx.x / 8]);
  row.put(dynamic_tile[63 - threadIdx.x]);
  row.put(__syncthreads_count(in[thread()] & 1));
  row.put(__syncthreads_or(threadIdx.x == 5) != 0);
}

KERNEL(shuffles) {
  const unsigned value = in[thread()];
  Row row(out);
  row.put(__shfl_sync(~0u, value, 3));
  row.put(__shfl_up_sync(~0u, value, 2));
  row.put(__shfl_down_sync(~0u, value, 1, 8));
  row.put_real(__shfl_xor_sync(~0u, real(value), 5));
  row.put(__ballot_sync(~0u, value & 1));
  row.put(__any_sync(~0u, value % 16 == 0) != 0);
  row.put(__match_any_sync(~0u, value % 4));
  __syncwarp();
}

KERNEL(atomics) {
  __shared__ unsigned local;
  if (threadIdx.x == 0) local = 0;
  __syncthreads();
  const unsigned value = in[thread()];
  atomicAdd(out, value);
  atomicSub(out + 1, value);
  atomicMax(reinterpret_cast<int*>(out + 2), static_cast<int>(value));
  atomicXor(out + 3, value);
  atomicInc(out + 4, 50);
  atomicAdd(reinterpret_cast<float*>(out + 5), static_cast<float>(value % 64));
  atomicAdd(reinterpret_cast<double*>(out + 6), static_cast<double>(value));
  atomicAdd(reinterpret_cast<unsigned long long*>(out + 8), value * 977ull);
  atomicCAS(out + 10, 0, 42);
  atomicAdd_system(out + 11, 1u);
  atomicAdd_block(&local, value);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) out[12 + blockIdx.x] = local;
}

KERNEL(printing) {
  if (thread() == 0) out[0] = printf("corpus: %u %.2f %s\n", in[0], real(in[1]), "text");
}

KERNEL(halves) {
  const __half a = __float2half(real(in[thread()]));
  const __half b = __float2half(real(in[thread() + 1]));
  const __half2 pair = __hfma2(__halves2half2(a, b), __halves2half2(b, a), __half2half2(a));
  Row row(out);
  row.put(__half_as_ushort(a + b));
  row.put(__half_as_ushort(__hmax(a, b)));
  row.put_real(__low2float(pair) - __high2float(pair));
  row.put(a < b);
  row.put(__bfloat16_as_ushort(__float2bfloat16(real(in[thread()]))));
}

KERNEL(arithmetic) {
  const unsigned a = in[thread()];
  const unsigned b = in[thread() + 1];
  const float x = real(a);
  Row row(out);
  row.put(__popc(a) + __clz(b) + __ffs(a) + __brev(b));
  row.put(min(a, b) + max(static_cast<int>(a), 7) + abs(static_cast<int>(b) / 2));
  row.put(__byte_perm(a, b, 0x5410) ^ __funnelshift_l(a, b, 7) ^ __umulhi(a, b));
  row.put((a << (b & 31)) | (a >> (-b & 31)));
  row.put(__ldg(in + thread()) / (b % 1000 + 1));
  row.put_wide((static_cast<unsigned __int128>(a) << 70) / (b | 1));
  row.put_real(fmaf(x, x, -x));
  row.put_real(__fsqrt_rn(fabsf(x)));  // clang's own sqrtf is approximate, and nvcc's is not
  row.put_real(x / 3.0f);
  row.put_real(floorf(x) + rintf(x) + truncf(x) + roundf(x));
  row.put_real(fmodf(x, 1.75f));
  row.put_real(fminf(x, 1.0f));
  row.put_real(copysignf(2.0f, x));
  row.put_real(sinf(x));
  row.put_real(expf(x / 8));
  row.put_real(static_cast<float>(log(fabs(x) + 1.0)));
  row.put(__float2int_rn(x));
}

struct Mixed {
  char tag;
  double weight;
  short parts[3];
};

__device__ __noinline__ Mixed blend(Mixed a, float4 b, bool flip) {
  a.weight += flip ? b.x : b.w;
  a.parts[a.tag % 3] += 5;
  return a;
}

KERNEL(structs_by_value) {
  const unsigned value = in[thread()];
  const Mixed before{static_cast<char>(value % 100), real(value), {1, 2, 3}};
  const Mixed after = blend(before, make_float4(1, 2, 3, 4), value & 1);
  Row row(out);
  row.put_wide(__double_as_longlong(after.weight));
  for (int i = 0; i < 3; ++i) row.put(after.parts[i] * 100 + before.parts[i]);
}

__device__ unsigned twice(Mixed value) { return 2 * value.tag; }
__device__ unsigned square(Mixed value) { return value.tag * value.tag; }
__device__ unsigned (*operations[2])(Mixed) = {twice, square};

struct Shape {
  __device__ virtual unsigned area(unsigned side) const { return side; }
};
struct Square : Shape {
  __device__ unsigned area(unsigned side) const override { return side * side; }
};

KERNEL(function_pointers) {
  const unsigned value = in[thread()];
  const Shape line;
  const Square box;
  Row row(out);
  row.put(operations[value % 2](Mixed{static_cast<char>(value % 100)}));
  row.put((value & 2 ? line : static_cast<const Shape&>(box)).area(value));
}

KERNEL(tensor_cores) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) __half tile[512];
  for (int i = threadIdx.x; i < 512; i += 64) tile[i] = __float2half(in[i] % 8);
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 1.0f);
  load_matrix_sync(a, tile, 16);
  load_matrix_sync(b, tile + 256, 16);
  mma_sync(sum, a, b, sum);
  store_matrix_sync(reinterpret_cast<float*>(out) + thread() / 32 * 256, sum, 16, mem_row_major);
}
