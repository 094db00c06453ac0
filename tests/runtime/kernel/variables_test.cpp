// Globals, and the errors that kernels raise.
#include <cstring>

#include <kernpack/device_error.cuh>

#include "runtime/fake_driver.hpp"

namespace {

using namespace kernpack;
using kernpack_device::ErrorRecord;
using testing::HasSubstr;

class Variables : public WithFakeDriver {
 protected:
  static void raise(ErrorRecord& record) {
    record = {.raised = 1,
              .line = 10,
              .block = {0, 1, 0},
              .thread = {5, 0, 0},
              .values = {9},
              .kinds = "i",
              .file = "guard.cuh",
              .message = "count is {}"};
  }

  static ErrorRecord& record_of(const FakeLaunch& launch) {
    return *reinterpret_cast<ErrorRecord*>(launch.variable("kernpack_device_error"));
  }

  static auto throws(const std::string& text) {
    return testing::ThrowsMessage<DeviceError>(HasSubstr(text));
  }

  Package package = fresh();
};

TEST_F(Variables, AreSharedWithinAModuleAndNotBetweenDevices) {
  devices.run = [](const FakeLaunch& launch) {
    *reinterpret_cast<int*>(launch.variable("_ZN7fixture5totalE")) +=
        *reinterpret_cast<int*>(launch.variable("_ZN7fixture4stepE"));
  };
  package.kernel("report").global<int>("fixture::step").write(21);
  package.kernel("add").launch({});
  package.kernel("add").launch({});
  const auto total = package.kernel("report").global<int>("fixture::total");
  EXPECT_EQ(total.read(), 42);
  use_device(1);
  EXPECT_EQ(total.read(), 0);
}

TEST_F(Variables, OfAnotherSizeOrNameAreRefused) {
  const Kernel add = package.kernel("add");
  EXPECT_THAT([&] { return add.global<double>("fixture::total").read(); },
              is_refused("has 4 bytes, not 8"));
  EXPECT_THAT([&] { return add.global<int>("fixture::totl").read(); },
              is_refused("did you mean 'fixture::total'?"));
}

TEST_F(Variables, ARaisedErrorIsThrownOnceWithItsPlaceAndValues) {
  devices.run = [](const FakeLaunch& launch) { raise(record_of(launch)); };
  const Kernel guard = package.kernel("guard");
  guard.launch({}, 9, 1.0F);
  EXPECT_THAT([&] { guard.check(); },
              throws("guard.cuh:10: count is 9 (kernel 'guard', block 0,1,0, thread 5,0,0)"));
  EXPECT_NO_THROW(guard.check());
}

TEST_F(Variables, ADebugKernelIsCheckedAtItsLaunch) {
  devices.run = [](const FakeLaunch& launch) { raise(record_of(launch)); };
  EXPECT_THAT([&] { package.kernel("debug_guard").launch({}, 9, 1.0F); }, throws("count is 9"));
}

TEST_F(Variables, AnErrorThatAnotherStreamIsStillWritingIsReadWhole) {
  ErrorRecord* record = nullptr;
  devices.run = [&](const FakeLaunch& launch) {
    record = &record_of(launch);
    record->raised = ErrorRecord::being_written;
  };
  int reads = 0;
  devices.after_read = [&] {
    if (++reads == 3) raise(*record);
  };
  const Kernel guard = package.kernel("guard");
  guard.launch({}, 9, 1.0F);
  EXPECT_THAT([&] { guard.check(); }, throws("guard.cuh:10: count is 9"));
}

}  // namespace
