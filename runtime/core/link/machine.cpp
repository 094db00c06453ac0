#include "link/machine.hpp"

#include "nvidia/driver.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

Machine machine_for(CudaVersion toolkit, Capability device) {
  return {.device = device,
          .name = "a device of capability " + device.name(),
          .nvjitlink = find_nvjitlink(toolkit)};
}

Machine machine_of_device(CudaVersion toolkit, int device) {
  Machine machine = machine_for(toolkit, capability_of(device));
  machine.name = describe_device(device);
  machine.driver = driver_version();
  return machine;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
