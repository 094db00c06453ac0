// A driver with two devices, for tests without a GPU. It loads cubins, keeps their variables, and
// refuses what the real one would. It runs no code, and links through the real nvJitLink.
#pragma once

#include <array>
#include <atomic>
#include <functional>

#include <kernpack/kernpack.hpp>

#include "nvidia/driver.hpp"

/// What stands in for a kernel's code sees this.
struct FakeLaunch {
  std::string kernel;
  const CUlaunchConfig& config;
  void** arguments;
  int device;
  /// Zeros if the launch names none.
  std::array<unsigned, 3> cluster;
  /// The memory of one of its library's variables on the device, by its symbol.
  std::function<char*(const std::string&)> variable;
  /// The cubin that was loaded.
  std::string_view code = {};

  template <class T>
  [[nodiscard]] T argument(size_t position) const {
    return *static_cast<const T*>(arguments[position]);
  }
};

struct FakeDevices {
  static constexpr int multiprocessors = 100;
  static constexpr int max_shared_memory = 227 << 10;

  std::vector<kernpack::Capability> capabilities = {{9, 0}, {8, 6}};
  int version = 13020;
  std::atomic<int> calls = 0;
  std::atomic<int> launches = 0;
  std::atomic<int> loaded = 0;
  /// The capability that the code of the latest launch was linked for.
  std::atomic<int> launched_code = 0;
  /// How many attributes the latest launch had.
  std::atomic<unsigned> launch_attributes = 0;
  /// Those of every kernel.
  std::array<std::atomic<int>, CU_FUNC_ATTRIBUTE_MAX> attributes = {};
  /// Runs in each launch, and gives its result.
  std::function<CUresult(const CUlaunchConfig&)> on_launch = [](auto&) { return CUDA_SUCCESS; };
  /// Runs in each launch that is not refused.
  std::function<void(const FakeLaunch&)> run = [](const FakeLaunch&) {};
  /// Runs after each copy to the host.
  std::function<void()> after_read = [] {};
  /// How often the primary contexts are retained.
  std::atomic<int> retained = 0;
  /// What has been taken from pools and not given back. An allocation's address is its size.
  std::atomic<size_t> scratch_bytes = 0;
  /// Runs in each load, and gives its result.
  std::function<CUresult()> on_load = [] { return CUDA_SUCCESS; };
};

/// The driver's functions, which from now on act on these devices.
const kernpack::detail::Driver& driver_of(FakeDevices& devices);

/// For the calling thread.
void use_fake_device(int device);
