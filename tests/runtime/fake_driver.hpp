// A driver with two devices that loads cubins and records launches, for tests without a GPU.
#pragma once

#include <array>
#include <atomic>
#include <functional>

#include <kernpack/kernpack.hpp>

#include "nvidia/driver.hpp"
#include "support/sandbox.hpp"

struct FakeDevices {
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
  /// Runs in each load, and gives its result.
  std::function<CUresult()> on_load = [] { return CUDA_SUCCESS; };
};

class WithFakeDriver : public Sandbox {
 protected:
  WithFakeDriver();
  ~WithFakeDriver() override;

  /// For the calling thread.
  static void use_device(int device);

  static kernpack::Package fresh() {
    return kernpack::Package::open(fixture_file("fixture.kernpack"));
  }

  static kernpack::Kernel scale(const kernpack::Package& package, const char* op = "keep",
                                const kernpack::KernelOptions& options = {}) {
    return package.kernel("scale", {{"type", "f32"}, {"op", op}}, options);
  }

  static void launch(const kernpack::Kernel& scale) {
    scale.launch({}, static_cast<float*>(nullptr), 0);
  }

  /// How much a counter has grown in this test.
  [[nodiscard]] std::uint64_t counted(std::uint64_t kernpack::Counters::* counter) const {
    return kernpack::counters().*counter - before_.*counter;
  }
  [[nodiscard]] std::uint64_t links() const { return counted(&kernpack::Counters::links); }

  FakeDevices devices;

 private:
  kernpack::Counters before_ = kernpack::counters();
};
