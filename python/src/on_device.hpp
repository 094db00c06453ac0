// Makes the device of a call's arrays the calling thread's for a while.
#pragma once

#include <optional>

#include "nvidia/driver.hpp"

namespace kernpack::python {

class OnDevice {
 public:
  /// -1 stands for the thread's own.
  explicit OnDevice(int wanted) : device(wanted < 0 ? detail::current_device() : wanted) {
    // A thread without a context must not start one on device 0.
    CUdevice current = 0;
    if (detail::driver().context_get_device(&current) != CUDA_SUCCESS || current != device)
      context_.emplace(device);
  }

  const CUdevice device;

 private:
  std::optional<detail::PrimaryContext> context_;
};

}  // namespace kernpack::python
