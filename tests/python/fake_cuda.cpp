// A libcuda.so.1 over the fake devices, and the hooks through which Python watches it.
#include "python/simulated_device.hpp"

namespace {

thread_local const FakeLaunch* current_launch = nullptr;

FakeDevices& devices() {
  static auto* const own = new FakeDevices;
  return *own;
}

const kernpack::detail::Driver& table() {
  static const kernpack::detail::Driver own = simulating_driver(devices());
  return own;
}

}  // namespace

extern "C" {

// Each of the driver's functions is looked up in the table when dlsym asks for it.
// NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming): these are declarations
#define KERNPACK_EXPORT(field, function)                            \
  decltype(&::function) resolve_##field() { return table().field; } \
  decltype(::function) function __attribute__((ifunc("resolve_" #field)));
KERNPACK_DRIVER_FUNCTIONS(KERNPACK_EXPORT)
// NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming)

using Watcher = void (*)(const char* kernel, const CUlaunchConfig* config, void** arguments,
                         int device, const unsigned* cluster);

void fake_watch_launches(Watcher watcher) {
  // Making the table would put the simulated kernels in its place.
  table();
  devices().run = [watcher](const FakeLaunch& launch) {
    current_launch = &launch;
    watcher(launch.kernel.c_str(), &launch.config, launch.arguments, launch.device,
            launch.cluster.data());
    current_launch = nullptr;
  };
}

/// Only within a watcher of launches.
char* fake_variable(const char* symbol) { return current_launch->variable(symbol); }

const char* fake_code(size_t* size) {
  *size = current_launch->code.size();
  return current_launch->code.data();
}

size_t fake_scratch_bytes() { return devices().scratch_bytes; }

void fake_use_device(int device) { use_fake_device(device); }

void fake_watch_loads(void (*watcher)()) {
  devices().on_load = [watcher] {
    watcher();
    return CUDA_SUCCESS;
  };
}
}
