// What the tuner needs beyond the fake devices: memory, events, a clock and kernels that compute.
//
// FAKE_DEVICE_NAME names the device. FAKE_THROTTLED is how many batches of a process run at a third
// of the clock rate, and FAKE_DELAY how many milliseconds each really takes. FAKE_LAUNCH_LOG is a
// file that gets the name of each kernel that is launched.
#pragma once

#include <optional>

#include "runtime/fake_devices.hpp"

kernpack::detail::Driver simulating_driver(FakeDevices& devices);

/// Does what one of tests/fixture/tuning.cuh would, and gives the nanoseconds that this is to have
/// taken. Nothing if the kernel fails.
std::optional<double> simulate_kernel(const FakeLaunch& launch);
