// The shape of a launch. Needs no CUDA header.
#pragma once

#include <cstddef>
#include <type_traits>

#include <kernpack/version.hpp>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's name
struct CUkern_st;    // NOLINT(readability-identifier-naming): CUDA's name

namespace kernpack {
inline namespace KERNPACK_ABI {

/// A `cudaStream_t` or `CUstream`. Null is the legacy default stream, or the calling thread's own
/// in a file that is compiled with KERNPACK_PER_THREAD_DEFAULT_STREAM.
using Stream = CUstream_st*;

// Marks the inline functions that depend on that macro, so that files with and without it mix.
#if defined(KERNPACK_PER_THREAD_DEFAULT_STREAM)
#define KERNPACK_DETAIL_TAKES_STREAM __attribute__((abi_tag("per_thread")))
#else
#define KERNPACK_DETAIL_TAKES_STREAM
#endif

namespace detail {

KERNPACK_DETAIL_TAKES_STREAM inline Stream meant(Stream stream) {
#if defined(KERNPACK_PER_THREAD_DEFAULT_STREAM)
  if (stream == nullptr) return reinterpret_cast<Stream>(2);  // cudaStreamPerThread
#endif
  return stream;
}

}  // namespace detail

/// Made from one to three integers of any type, or from a `dim3`.
struct Dim3 {
  long long x = 1;
  long long y = 1;
  long long z = 1;

  constexpr Dim3() = default;

  template <class X, class Y = int, class Z = int,
            std::enable_if_t<
                std::is_integral_v<X> && std::is_integral_v<Y> && std::is_integral_v<Z>, int> = 0>
  constexpr Dim3(X width, Y height = 1, Z depth = 1)
      : x(static_cast<long long>(width)),
        y(static_cast<long long>(height)),
        z(static_cast<long long>(depth)) {}

  template <class Other, class = decltype(Other::z)>
  constexpr Dim3(const Other& other) : Dim3(other.x, other.y, other.z) {}
};

/// A `std::size_t` that, in braces too, is made from an integer of any type.
class ByteCount {
 public:
  constexpr ByteCount() = default;
  template <class T, std::enable_if_t<std::is_convertible_v<T, std::size_t>, int> = 0>
  constexpr ByteCount(const T& count) : count_(static_cast<std::size_t>(count)) {}

  constexpr operator std::size_t&() & { return count_; }
  constexpr operator const std::size_t&() const& { return count_; }
  /// CUDA's occupancy functions take a std::size_t*.
  constexpr std::size_t* operator&() { return &count_; }
  constexpr const std::size_t* operator&() const { return &count_; }

  // Built-in assignments convert nothing on their left.
#define KERNPACK_ASSIGNMENT(sign)                      \
  template <class T>                                   \
  constexpr ByteCount& operator sign(const T& other) { \
    count_ sign other;                                 \
    return *this;                                      \
  }
  KERNPACK_ASSIGNMENT(+=)
  KERNPACK_ASSIGNMENT(-=)
  KERNPACK_ASSIGNMENT(*=)
  KERNPACK_ASSIGNMENT(/=)
  KERNPACK_ASSIGNMENT(%=)
  KERNPACK_ASSIGNMENT(&=)
  KERNPACK_ASSIGNMENT(|=)
  KERNPACK_ASSIGNMENT(^=)
  KERNPACK_ASSIGNMENT(<<=)
  KERNPACK_ASSIGNMENT(>>=)
#undef KERNPACK_ASSIGNMENT

 private:
  std::size_t count_ = 0;
};

struct LaunchConfig {
  Dim3 grid = {};
  Dim3 block = {};
  /// Dynamic shared memory in bytes. More than 48 KB needs no further call.
  ByteCount shared_memory = 0;
  /// Belongs to the calling thread's device, as with `<<<>>>`.
  Stream stream = nullptr;
  /// Blocks in a cluster. Zero leaves it to the kernel.
  Dim3 cluster = 0;
  bool cooperative = false;
  /// Programmatic dependent launch: the kernel may start before the one ahead of it in the stream
  /// ends. Code built for an architecture below 90 cannot wait for that one, so it starts as usual.
  bool programmatic = false;
};

}  // namespace KERNPACK_ABI
}  // namespace kernpack
