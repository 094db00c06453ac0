#include "link/machine.hpp"

#include "nvidia/driver.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

Machine machine_for(CudaVersion toolkit, Capability device, const Settings& settings) {
  return {.device = device,
          .name = "a device of capability " + device.name(),
          .find_linker = [toolkit, named = settings.nvjitlink.value_or("")] {
            return find_nvjitlink(toolkit, named);
          }};
}

Machine machine_of_device(CudaVersion toolkit, int device, const Settings& settings) {
  Machine machine = machine_for(toolkit, capability_of(device), settings);
  machine.name = describe_device(device);
  machine.driver = driver_version();
  return machine;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
