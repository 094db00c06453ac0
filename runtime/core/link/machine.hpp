// What selection knows of the place where a kernel is to run.
#pragma once

#include <optional>
#include <string>

#include "nvidia/library_search.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct Machine {
  Capability device;
  /// As "device 0 (NVIDIA H100, 9.0)".
  std::string name;
  /// Absent when linking for a device that is not at hand.
  std::optional<CudaVersion> driver = {};
  std::optional<NvidiaLibrary> nvjitlink = {};
};

/// A machine with this device and whichever nvJitLink suits a package of `toolkit`, but no driver.
Machine machine_for(CudaVersion toolkit, Capability device);
/// The same for a device that is at hand.
Machine machine_of_device(CudaVersion toolkit, int device);

}  // namespace kernpack::inline KERNPACK_ABI::detail
