#include "python/simulated_device.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <thread>

#include "base/system.hpp"
#include "base/text.hpp"

namespace {

using kernpack::detail::environment;

constexpr int kilohertz = 1'500'000;

const kernpack::detail::Driver* plain = nullptr;
/// Their addresses stand for the library of the tuner's own kernels, and for those.
char helpers, comparing, gating;
double nanoseconds = 0;
int gates = 0;
bool has_failed = false;

int setting(const char* name) {
  return kernpack::detail::parse_number<int>(environment(name)).value_or(0);
}

bool is_throttled() { return (gates - 1) / 2 < setting("FAKE_THROTTLED"); }

template <class T>
T argument(void** arguments, size_t position) {
  return *static_cast<const T*>(arguments[position]);
}

void compare(void** arguments) {
  const auto* const a = argument<const char*>(arguments, 0);
  const auto* const b = argument<const char*>(arguments, 1);
  const auto count = argument<size_t>(arguments, 2);
  const auto width = argument<size_t>(arguments, 3);
  const auto tolerance = argument<double>(arguments, 5);
  const auto value = [&](const char* bytes) -> double {
    if (width == 8) return *reinterpret_cast<const double*>(bytes);
    if (width == 4) return *reinterpret_cast<const float*>(bytes);
    std::uint16_t bits = 0;
    std::memcpy(&bits, bytes, width);
    return argument<const float*>(arguments, 4)[bits];
  };
  const auto agree = [&](double u, double v) {
    const double size = std::min(std::abs(u), std::abs(v)) + argument<double>(arguments, 6);
    return (std::isnan(u) && std::isnan(v)) || u == v || std::abs(u - v) < tolerance * size;
  };
  if (std::memcmp(a, b, count * width) == 0) return;
  for (size_t at = 0; at < count * width; at += width) {
    if (std::memcmp(a + at, b + at, width) == 0 ||
        (tolerance > 0 && agree(value(a + at), value(b + at))))
      continue;
    *argument<size_t*>(arguments, 7) = at / width;
    return;
  }
}

void gate(void** arguments) {
  if (++gates % 2 == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(setting("FAKE_DELAY")));
  auto* const passed = argument<std::uint64_t*>(arguments, 1);
  passed[0] = kilohertz / (is_throttled() ? 3 : 1);
  passed[1] = 1'000'000;
}

void run(const FakeLaunch& launch) {
  if (!kernpack::detail::contains(launch.kernel, "tuning")) return;
  std::ofstream(environment("FAKE_LAUNCH_LOG"), std::ios::app)
      << kernpack::detail::demangle(launch.kernel) << '\n';
  const auto time = simulate_kernel(launch);
  has_failed |= !time;
  nanoseconds += time.value_or(0) * (is_throttled() ? 3 : 1);
}

}  // namespace

kernpack::detail::Driver simulating_driver(FakeDevices& devices) {
  plain = &driver_of(devices);
  devices.run = run;
  kernpack::detail::Driver table = *plain;
  table.library_load = [](CUlibrary* library, const void* code, CUjit_option*, void**, unsigned,
                          CUlibraryOption*, void**, unsigned) {
    if (!std::string_view(static_cast<const char*>(code)).starts_with("\n.version"))
      return plain->library_load(library, code, nullptr, nullptr, 0, nullptr, nullptr, 0);
    *library = reinterpret_cast<CUlibrary>(&helpers);
    return CUDA_SUCCESS;
  };
  table.library_get_kernel = [](CUkernel* kernel, CUlibrary library, const char* name) {
    if (library != reinterpret_cast<CUlibrary>(&helpers))
      return plain->library_get_kernel(kernel, library, name);
    *kernel = reinterpret_cast<CUkernel>(name == std::string_view("kernpack_gate") ? &gating
                                                                                   : &comparing);
    return CUDA_SUCCESS;
  };
  table.launch = [](const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
    if (function == reinterpret_cast<CUfunction>(&comparing)) {
      compare(arguments);
    } else if (function == reinterpret_cast<CUfunction>(&gating)) {
      gate(arguments);
    } else {
      return plain->launch(config, function, arguments, nullptr);
    }
    return CUDA_SUCCESS;
  };
  table.stream_synchronize = [](CUstream) {
    return has_failed ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
  };
  table.device_get_attribute = [](int* value, CUdevice_attribute name, CUdevice device) {
    const CUresult result = plain->device_get_attribute(value, name, device);
    if (name == CU_DEVICE_ATTRIBUTE_CLOCK_RATE) *value = kilohertz;
    return result;
  };
  table.device_get_name = [](char* name, int size, CUdevice device) {
    const CUresult result = plain->device_get_name(name, size, device);
    environment("FAKE_DEVICE_NAME").copy(name, size);
    return result;
  };
  return table;
}

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name):
// the driver's
#undef cuEventElapsedTime
#pragma GCC visibility push(default)
extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  if (size > size_t{1} << 30U) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(operator new(size, std::align_val_t{256}));
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  operator delete(reinterpret_cast<void*>(address), std::align_val_t{256});
  return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void** address, size_t size) {
  return cuMemAlloc_v2(reinterpret_cast<CUdeviceptr*>(address), size);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream) {
  std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), size);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD16Async(CUdeviceptr address, unsigned short pattern, size_t count, CUstream) {
  std::fill_n(reinterpret_cast<unsigned short*>(address), count, pattern);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  *event = reinterpret_cast<CUevent>(new double);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream) {
  *reinterpret_cast<double*>(event) = nanoseconds;
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  *milliseconds = static_cast<float>(
      1e-6 * (*reinterpret_cast<double*>(end) - *reinterpret_cast<double*>(start)));
  return CUDA_SUCCESS;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,readability-named-parameter,readability-inconsistent-declaration-parameter-name)
