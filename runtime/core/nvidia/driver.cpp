#include "nvidia/driver.hpp"

#include <array>
#include <atomic>

#include "base/system.hpp"
#include "base/text.hpp"
#include "nvidia/function_table.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr const char* driver_file = "libcuda.so.1";

std::atomic<const Driver*> active = nullptr;

std::string describe(const Driver& table, CUresult result) {
  // By then the driver cannot name its errors either.
  if (result == CUDA_ERROR_DEINITIALIZED)
    return "the driver has shut down (CUDA_ERROR_DEINITIALIZED)";
  const char* name = nullptr;
  const char* text = nullptr;
  table.get_error_name(result, &name);
  table.get_error_string(result, &text);
  if (name == nullptr || text == nullptr) return concat("error ", static_cast<int>(result));
  return concat(text, " (", name, ")");
}

Driver start(void* library) {
  Driver table;
  bind_functions(&table, library, KERNPACK_DRIVER_FUNCTIONS(KERNPACK_NAME));
  if (const CUresult result = table.init(0); result != CUDA_SUCCESS) {
    throw_error(ErrorCode::driver, describe(table, result));
  }
  return table;
}

std::string name_of_device(CUdevice device) {
  std::array<char, 256> name = {};
  check(driver().device_get_name(name.data(), name.size() - 1, device), "name the device");
  return name.data();
}

}  // namespace

const Driver& driver() {
  if (const Driver* table = active.load(std::memory_order_acquire)) return *table;
  try {
    const auto& table = function_table<Driver>(driver_file, start, LibraryKind::driver);
    active.store(&table, std::memory_order_release);
    return table;
  } catch (const Error& error) {
    throw_error(error.code(), "cannot start the CUDA driver: " + error.cause(),
                "Running a kernel needs an NVIDIA GPU, and driver 550 or later.");
  }
}

void replace_driver(const Driver* table) { active.store(table, std::memory_order_release); }

std::string describe_result(CUresult result) { return describe(driver(), result); }

void check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  throw_error(ErrorCode::driver, concat("cannot ", action, ": ", describe_result(result)));
}

void use_primary_context(CUdevice device) {
  CUcontext context = nullptr;
  check(driver().primary_context_retain(&context, device), "start the device");
  check(driver().context_set_current(context), "use the device");
}

CUdevice current_device() {
  CUdevice device = 0;
  const CUresult result = driver().context_get_device(&device);
  if (result != CUDA_ERROR_INVALID_CONTEXT) {
    check(result, "find the current device");
    return device;
  }
  use_primary_context(0);
  return 0;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  check(driver().context_get_current(&context), "find the current context");
  return context;
}

PrimaryContext::~PrimaryContext() {
  driver().context_set_current(before_);
  driver().primary_context_release(device_);
}

StreamContext::StreamContext(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) return;
  CUcontext own = nullptr;
  check(driver().stream_get_context(stream, &own), "find the stream's context");
  CUcontext current = current_context();
  if (own == current) return;
  check(driver().context_set_current(own), "use the stream's context");
  before_ = current;
}

StreamContext::~StreamContext() {
  if (before_) driver().context_set_current(*before_);
}

int attribute_of(CUdevice device, CUdevice_attribute name) {
  int value = 0;
  check(driver().device_get_attribute(&value, name, device), "ask for the device's attributes");
  return value;
}

DeviceLimits limits_of(CUdevice device) {
  return {capability_of(device), attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          attribute_of(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
}

Capability capability_of(CUdevice device) {
  return {attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
          attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)};
}

std::string describe_device(CUdevice device) {
  return concat("device ", device, " (", name_of_device(device), ", ", capability_of(device).name(),
                ")");
}

std::string model_of(CUdevice device) {
  return concat(capability_of(device).name(), ' ', name_of_device(device));
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().stream_is_capturing(stream, &status), "ask whether the stream is being captured");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CudaVersion driver_version() {
  int number = 0;
  check(driver().get_version(&number), "ask the driver for its version");
  return CudaVersion::from_number(number);
}

std::optional<CudaVersion> installed_driver() {
  if (active.load(std::memory_order_acquire) != nullptr) return driver_version();
  try {
    const auto get_version = reinterpret_cast<decltype(Driver::get_version)>(
        library_symbol(open_library(driver_file), "cuDriverGetVersion"));
    int number = 0;
    if (get_version == nullptr || get_version(&number) != CUDA_SUCCESS) return std::nullopt;
    return CudaVersion::from_number(number);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace kernpack::inline KERNPACK_ABI::detail

kernpack::Capability kernpack::Capability::current() {
  return detail::capability_of(detail::current_device());
}
