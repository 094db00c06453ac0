// Lets a kernel report an error to the host:
//
//   if (k > limit) {
//     KERNPACK_RAISE("k is {}, but at most {} fit", k, limit);
//     return;
//   }
//
// Raising does not stop the thread. The first error is kept until Kernel::check throws it.
#pragma once

namespace kernpack_device {

/// The layout is part of the package format.
struct ErrorRecord {
  static constexpr int max_values = 8;
  static constexpr unsigned being_written = 2;

  /// 0, then `being_written`, then 1.
  unsigned raised;
  int line;
  unsigned block[3];
  unsigned thread[3];
  unsigned long long values[max_values];
  /// For each value: 'i', 'u', 'f' (the bits of a double), 'b' or 'p'. Zero ends the list.
  char kinds[max_values];
  char file[120];
  char message[256];
};

}  // namespace kernpack_device

#if defined(__CUDACC__)

extern "C" {
// Without -rdc there is one translation unit, and nvcc refuses an inline variable.
#if defined(__NVCC__) && !defined(__CUDACC_RDC__)
__device__ __attribute__((weak)) kernpack_device::ErrorRecord kernpack_device_error;
#else
inline __device__ kernpack_device::ErrorRecord kernpack_device_error;
#endif
}

namespace kernpack_device {

struct Value {
  char kind = 0;
  unsigned long long bits = 0;

  Value() = default;
  __device__ Value(bool value) : kind('b'), bits(value) {}
  __device__ Value(int value) : Value(static_cast<long long>(value)) {}
  __device__ Value(long value) : Value(static_cast<long long>(value)) {}
  __device__ Value(long long value) : kind('i'), bits(static_cast<unsigned long long>(value)) {}
  __device__ Value(unsigned value) : kind('u'), bits(value) {}
  __device__ Value(unsigned long value) : kind('u'), bits(value) {}
  __device__ Value(unsigned long long value) : kind('u'), bits(value) {}
  __device__ Value(double value)
      : kind('f'), bits(static_cast<unsigned long long>(__double_as_longlong(value))) {}
  __device__ Value(const void* value)
      : kind('p'), bits(reinterpret_cast<unsigned long long>(value)) {}
};

/// Copies the end of `text` if all of it does not fit: a path's end is its telling part.
template <int Room, int Size>
__device__ void copy_text(char (&to)[Room], const char (&text)[Size]) {
  constexpr int skipped = Size > Room ? Size - Room : 0;
#pragma unroll 1
  for (int i = skipped; i < Size; ++i) to[i - skipped] = text[i];
}

template <int FileSize, int MessageSize, class... Values>
__device__ __noinline__ void raise(const char (&file)[FileSize], int line,
                                   const char (&message)[MessageSize], Values... values) {
  static_assert(sizeof...(Values) <= ErrorRecord::max_values, "KERNPACK_RAISE takes 8 values");
  static_assert(MessageSize <= sizeof(ErrorRecord::message), "the message has over 255 bytes");
  ErrorRecord& record = kernpack_device_error;
  if (atomicCAS(&record.raised, 0U, static_cast<unsigned>(ErrorRecord::being_written)) != 0U)
    return;
  record.line = line;
  record.block[0] = blockIdx.x;
  record.block[1] = blockIdx.y;
  record.block[2] = blockIdx.z;
  record.thread[0] = threadIdx.x;
  record.thread[1] = threadIdx.y;
  record.thread[2] = threadIdx.z;
  const Value list[] = {Value(values)..., Value()};
  for (int i = 0; list[i].kind != 0; ++i) {
    record.kinds[i] = list[i].kind;
    record.values[i] = list[i].bits;
  }
  copy_text(record.file, file);
  copy_text(record.message, message);
  // The host may be reading, for another stream.
  __threadfence();
  atomicExch(&record.raised, 1U);
}

}  // namespace kernpack_device

/// Takes a string literal, and a number or pointer for each `{}` in it.
#define KERNPACK_RAISE(...) ::kernpack_device::raise(__FILE__, __LINE__, __VA_ARGS__)

#endif
