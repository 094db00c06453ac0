// Finds and copies a loaded kernel's variables.
#pragma once

#include <string>

#include "base/text.hpp"
#include "kernel/instance.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct DeviceMemory {
  CUdeviceptr address = 0;
  size_t size = 0;
};

/// In the calling thread's context.
inline DeviceMemory locate_symbol(const Library& library, CUdevice device,
                                  const std::string& symbol) {
  const RelaxedCapture relaxed;
  DeviceMemory memory;
  const auto find = [&] {
    return driver().library_get_global(&memory.address, &memory.size, library.handle(),
                                       symbol.c_str());
  };
  check(in_live_context(device, find), concat("find the global '", demangle(symbol), "'"));
  return memory;
}

/// These two wait for the stream.
inline void copy_to_host(void* to, CUdeviceptr from, size_t size, Stream stream) {
  check(driver().copy_to_host(to, from, size, stream), "read a global");
  check(driver().stream_synchronize(stream), "wait for the stream");
}

inline void copy_to_device(CUdeviceptr to, const void* from, size_t size, Stream stream) {
  check(driver().copy_to_device(to, from, size, stream), "write a global");
  check(driver().stream_synchronize(stream), "wait for the stream");
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
