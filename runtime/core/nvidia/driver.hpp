// The CUDA driver, opened at first use into one table.
#pragma once

#include <cuda.h>

#include <optional>
#include <string>
#include <string_view>

#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

#define KERNPACK_DRIVER_FUNCTIONS(X)                          \
  X(init, cuInit)                                             \
  X(get_version, cuDriverGetVersion)                          \
  X(get_error_name, cuGetErrorName)                           \
  X(get_error_string, cuGetErrorString)                       \
  X(device_get_count, cuDeviceGetCount)                       \
  X(device_get_name, cuDeviceGetName)                         \
  X(device_get_attribute, cuDeviceGetAttribute)               \
  X(primary_context_retain, cuDevicePrimaryCtxRetain)         \
  X(primary_context_release, cuDevicePrimaryCtxRelease_v2)    \
  X(context_get_current, cuCtxGetCurrent)                     \
  X(context_set_current, cuCtxSetCurrent)                     \
  X(context_get_device, cuCtxGetDevice)                       \
  X(library_load, cuLibraryLoadData)                          \
  X(library_unload, cuLibraryUnload)                          \
  X(library_get_kernel, cuLibraryGetKernel)                   \
  X(library_get_global, cuLibraryGetGlobal)                   \
  X(kernel_get_function, cuKernelGetFunction)                 \
  X(kernel_get_attribute, cuKernelGetAttribute)               \
  X(kernel_set_attribute, cuKernelSetAttribute)               \
  X(kernel_get_parameter, cuKernelGetParamInfo)               \
  X(function_load, cuFuncLoad)                                \
  X(function_get_attribute, cuFuncGetAttribute)               \
  X(function_set_attribute, cuFuncSetAttribute)               \
  X(launch, cuLaunchKernelEx)                                 \
  X(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor)   \
  X(copy_to_host, cuMemcpyDtoHAsync_v2)                       \
  X(copy_to_device, cuMemcpyHtoDAsync_v2)                     \
  X(pool_create, cuMemPoolCreate)                             \
  X(pool_set_attribute, cuMemPoolSetAttribute)                \
  X(allocate_async, cuMemAllocFromPoolAsync)                  \
  X(free_async, cuMemFreeAsync)                               \
  X(encode_tensor_map, cuTensorMapEncodeTiled)                \
  X(stream_synchronize, cuStreamSynchronize)                  \
  X(stream_get_context, cuStreamGetCtx)                       \
  X(stream_is_capturing, cuStreamIsCapturing)                 \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode) \
  X(link_create, cuLinkCreate_v2)                             \
  X(link_add, cuLinkAddData_v2)                               \
  X(link_complete, cuLinkComplete)                            \
  X(link_destroy, cuLinkDestroy)

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `field` is a name that is being declared
#define KERNPACK_FIELD(field, function) decltype(&::function) field = nullptr;
  KERNPACK_DRIVER_FUNCTIONS(KERNPACK_FIELD)
#undef KERNPACK_FIELD
};

/// Opens and starts the driver on the first call that succeeds.
const Driver& driver();
/// For tests: `table` stands in for the driver until this is called with null.
void replace_driver(const Driver* table);

/// As "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
std::string describe_result(CUresult result);
/// Throws ErrorCode::driver unless the result is success. `action` follows "cannot".
void check(CUresult result, std::string_view action);

/// The calling thread's device. A thread without a context gets the primary context of device 0,
/// as it would from the CUDA runtime.
CUdevice current_device();
/// Makes the device's primary context the calling thread's.
void use_primary_context(CUdevice device);

/// Null if the calling thread has none.
CUcontext current_context();

/// Makes a call that needs a live context, starting the context again if it was reset.
template <class Call>
CUresult in_live_context(CUdevice device, const Call& call) {
  const CUresult result = call();
  if (result != CUDA_ERROR_CONTEXT_IS_DESTROYED) return result;
  use_primary_context(device);
  return call();
}

int attribute_of(CUdevice device, CUdevice_attribute name);
DeviceLimits limits_of(CUdevice device);
Capability capability_of(CUdevice device);
/// As "device 0 (NVIDIA H100, 9.0)".
std::string describe_device(CUdevice device);
/// As "9.0 NVIDIA H100", which is how tuning results name it.
std::string model_of(CUdevice device);
CudaVersion driver_version();
/// The same without starting the driver, so the process may still fork. Nothing if there is none.
std::optional<CudaVersion> installed_driver();
bool is_capturing(CUstream stream);

/// Makes a device's primary context the calling thread's for a while, and keeps it alive.
class PrimaryContext {
 public:
  explicit PrimaryContext(CUdevice device) : device_(device) { use_primary_context(device); }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext();

 private:
  CUcontext before_ = current_context();
  CUdevice device_;
};

/// Makes a stream's context the calling thread's for a while. A launch runs in that context, and
/// each context has its own copy of every variable.
class StreamContext {
 public:
  explicit StreamContext(CUstream stream);
  StreamContext(const StreamContext&) = delete;
  StreamContext& operator=(const StreamContext&) = delete;
  ~StreamContext();

 private:
  std::optional<CUcontext> before_;
};

/// Lets the calling thread load and unload code while a stream is being captured.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver().exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver().exchange_capture_mode(&mode_); }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
