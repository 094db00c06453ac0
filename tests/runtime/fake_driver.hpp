// Puts the fake devices in the driver's place for one test.
#pragma once

#include "base/background.hpp"
#include "runtime/fake_devices.hpp"
#include "support/sandbox.hpp"

class WithFakeDriver : public Sandbox {
 protected:
  WithFakeDriver() { kernpack::detail::replace_driver(&driver_of(devices)); }

  ~WithFakeDriver() override {
    // A background task may still be letting go of its kernel.
    kernpack::detail::wait_for_background();
    kernpack::set_log_callback({});
    kernpack::detail::replace_driver(nullptr);
  }

  /// For the calling thread.
  static void use_device(int device) { use_fake_device(device); }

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
