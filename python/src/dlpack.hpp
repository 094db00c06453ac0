// The parts of DLPack's binary interface, version 1, that nanobind does not declare.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

namespace kernpack::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

inline constexpr std::int32_t cuda_device = 2;
inline constexpr std::int32_t managed_device = 13;
inline constexpr std::uint64_t read_only_flag = 1;
inline constexpr std::uint64_t copied_flag = 2;

/// What a capsule named "dltensor" holds.
struct Unversioned {
  Tensor tensor;
  void* context;
  void (*release)(Unversioned*);
};

/// What a capsule named "dltensor_versioned" holds.
struct Versioned {
  std::uint32_t major, minor;
  void* context;
  void (*release)(Versioned*);
  std::uint64_t flags;
  Tensor tensor;
};

/// What a type's `__dlpack_c_exchange_api__` holds. A function gives zero, or sets a Python error.
struct Exchange {
  std::uint32_t major, minor;
  const Exchange* older;
  void* allocate;
  int (*own)(void* array, Versioned** result);
  void* adopt;
  /// May be null. It tells no flags.
  int (*borrow)(void* array, Tensor* result);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** stream);
};

}  // namespace kernpack::python::dlpack
