// A heavy workload: attention for a few queries over keys and values that are stored quantised.
// Decoding them is most of the work, and works on the kernel's registers through pointers.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

namespace attention {

constexpr int threads = 128;
/// The threads that share one key or value.
constexpr int team = 8;

// Each format stores runs of 32 numbers, and gives four neighbours at a time.

struct F16 {
  __half2 pairs[16];

  __device__ float4 four(int at) const {
    const float2 low = __half22float2(pairs[at / 2]);
    const float2 high = __half22float2(pairs[at / 2 + 1]);
    return {low.x, low.y, high.x, high.y};
  }
};

struct Q8 {
  float scale;
  char4 numbers[8];

  __device__ float4 four(int at) const {
    const char4 some = numbers[at / 4];
    return {scale * some.x, scale * some.y, scale * some.z, scale * some.w};
  }
};

struct Q4 {
  __half scale, least;
  std::uint16_t nibbles[8];

  __device__ float4 four(int at) const {
    const unsigned bits = nibbles[at / 4];
    const float step = __half2float(scale);
    const float base = __half2float(least);
    const auto number = [&](int i) { return base + step * static_cast<float>(bits >> 4 * i & 15); };
    return {number(0), number(1), number(2), number(3)};
  }
};

struct Q5 {
  float scale;
  std::uint32_t fifth_bits;
  std::uint16_t nibbles[8];

  __device__ float4 four(int at) const {
    const unsigned bits = nibbles[at / 4];
    const auto number = [&](int i) {
      const unsigned whole = (bits >> 4 * i & 15) | (fifth_bits >> (at + i) & 1) << 4;
      return scale * static_cast<float>(static_cast<int>(whole) - 16);
    };
    return {number(0), number(1), number(2), number(3)};
  }
};

/// Writes a thread's share of one row.
template <class Format, int Size>
__device__ __forceinline__ void decode(const void* rows, int row, int member, float* share) {
  const Format* const runs = static_cast<const Format*>(rows) + row * (Size / 32);
#pragma unroll
  for (int run = 0; run < Size / 32; ++run) {
    const float4 some = runs[run].four(4 * member);
    share[4 * run] = some.x;
    share[4 * run + 1] = some.y;
    share[4 * run + 2] = some.z;
    share[4 * run + 3] = some.w;
  }
}

template <class Format, int Size>
__device__ __forceinline__ float dot(const void* rows, int row, int member, const float* query) {
  float share[Size / team];
  decode<Format, Size>(rows, row, member, share);
  float sum = 0;
#pragma unroll
  for (int i = 0; i < Size / team; ++i) sum += share[i] * query[i];
  return sum;
}

using Dot = float(const void*, int, int, const float*);
using Decode = void(const void*, int, int, float*);

/// One block for each head. `length` is a multiple of the threads.
template <int Size, int Queries, Dot* KeyDot, Decode* DecodeValue>
__device__ __forceinline__ void attend(const float* queries, const void* keys, const void* values,
                                       float* out, int length) {
  constexpr int share = Size / team;
  constexpr int teams = threads / team;
  const int member = threadIdx.x % team;
  const int own_team = threadIdx.x / team;
  float query[Queries][share];
  float sum[Queries][share] = {};
  float highest[Queries];
  float total[Queries] = {};
#pragma unroll
  for (int q = 0; q < Queries; ++q) {
    highest[q] = -1e30F;
#pragma unroll
    for (int i = 0; i < share; ++i)
      query[q][i] = queries[(blockIdx.x * Queries + q) * Size + i / 4 * 32 + 4 * member + i % 4];
  }
  for (int first = own_team; first < length; first += threads) {
    float weight[Queries][team];
#pragma unroll
    for (int q = 0; q < Queries; ++q) {
      float higher = highest[q];
#pragma unroll
      for (int step = 0; step < team; ++step) {
        float score = KeyDot(keys, first + step * teams, member, query[q]);
#pragma unroll
        for (int apart = team / 2; apart > 0; apart /= 2)
          score += __shfl_xor_sync(~0U, score, apart);
        weight[q][step] = score * rsqrtf(Size);
        higher = fmaxf(higher, weight[q][step]);
      }
      const float fade = expf(highest[q] - higher);
      highest[q] = higher;
      total[q] *= fade;
#pragma unroll
      for (int i = 0; i < share; ++i) sum[q][i] *= fade;
    }
#pragma unroll
    for (int step = 0; step < team; ++step) {
      float value[share];
      DecodeValue(values, first + step * teams, member, value);
#pragma unroll
      for (int q = 0; q < Queries; ++q) {
        const float part = expf(weight[q][step] - highest[q]);
        total[q] += part;
#pragma unroll
        for (int i = 0; i < share; ++i) sum[q][i] += part * value[i];
      }
    }
  }

  __shared__ float sums[teams][Size];
  __shared__ float highests[teams];
  __shared__ float totals[teams];
#pragma unroll
  for (int q = 0; q < Queries; ++q) {
    __syncthreads();
    highests[own_team] = highest[q];
    totals[own_team] = total[q];
#pragma unroll
    for (int i = 0; i < share; ++i) sums[own_team][i / 4 * 32 + 4 * member + i % 4] = sum[q][i];
    __syncthreads();
    float top = highests[0];
    for (const float each : highests) top = fmaxf(top, each);
    for (int column = threadIdx.x; column < Size; column += threads) {
      float above = 0;
      float below = 0;
      for (int other = 0; other < teams; ++other) {
        const float fade = expf(highests[other] - top);
        above += fade * sums[other][column];
        below += fade * totals[other];
      }
      out[(blockIdx.x * Queries + q) * Size + column] = above / below;
    }
  }
}

template <int Size, int Queries, class Key, class Value>
__global__ __launch_bounds__(threads) void plain(const float* queries, const void* keys,
                                                 const void* values, float* out, int length) {
  attend<Size, Queries, dot<Key, Size>, decode<Value, Size>>(queries, keys, values, out, length);
}

template <int Size>
__device__ float key_slot(const void* rows, int row, int member, const float* query);
template <int Size>
__device__ void value_slot(const void* rows, int row, int member, float* share);

template <int Size, int Queries>
__global__ __launch_bounds__(threads) void with_slots(const float* queries, const void* keys,
                                                      const void* values, float* out, int length) {
  attend<Size, Queries, key_slot<Size>, value_slot<Size>>(queries, keys, values, out, length);
}

}  // namespace attention
