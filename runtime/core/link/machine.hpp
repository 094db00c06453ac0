// What selection knows of the place where a kernel is to run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <kernpack/settings.hpp>

#include "nvidia/library_search.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct Machine {
  Capability device;
  /// As "device 0 (NVIDIA H100, 9.0)".
  std::string name;
  /// Absent when linking for a device that is not at hand.
  std::optional<CudaVersion> driver = {};
  std::optional<NvidiaLibrary> nvjitlink = {};
  /// While this is set, nobody has looked for nvJitLink. A prelinked kernel never does.
  std::function<std::optional<NvidiaLibrary>()> find_linker = {};

  /// Does the search, if it is still to be done.
  Machine& with_linker() {
    if (find_linker) nvjitlink = std::exchange(find_linker, {})();
    return *this;
  }
};

/// A machine with this device and whichever nvJitLink suits a package of `toolkit`, but no driver.
Machine machine_for(CudaVersion toolkit, Capability device, const Settings& settings);
/// The same for a device that is at hand.
Machine machine_of_device(CudaVersion toolkit, int device, const Settings& settings);

}  // namespace kernpack::inline KERNPACK_ABI::detail
