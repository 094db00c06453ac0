// The worker's device: its memory and its helper kernels. All work goes to the default stream.
#pragma once

#include "nvidia/driver.hpp"

namespace kernpack::compiler {

/// What measuring needs of the driver beyond the runtime's table.
#define KERNPACK_MEASURING_FUNCTIONS(X)   \
  X(allocate, cuMemAlloc_v2)              \
  X(release, cuMemFree_v2)                \
  X(allocate_on_host, cuMemAllocHost_v2)  \
  X(copy_on_device, cuMemcpyDtoDAsync_v2) \
  X(fill, cuMemsetD16Async)               \
  X(event_create, cuEventCreate)          \
  X(event_record, cuEventRecord)

struct MeasuringDriver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `field` is a name that is being declared
#define KERNPACK_FIELD(field, function) decltype(&::function) field = nullptr;
  KERNPACK_MEASURING_FUNCTIONS(KERNPACK_FIELD)
#undef KERNPACK_FIELD
  /// CUDA 13's header gives this name to a function that older drivers lack.
  CUresult (*time_between)(float*, CUevent, CUevent) = nullptr;
};

const MeasuringDriver& measuring_driver();

class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  explicit DeviceBuffer(std::uint64_t bytes);
  DeviceBuffer(DeviceBuffer&& other) noexcept { *this = std::move(other); }
  DeviceBuffer& operator=(DeviceBuffer&& other) noexcept;
  ~DeviceBuffer();

  [[nodiscard]] CUdeviceptr address() const { return address_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void fill(std::uint16_t pattern) const;
  /// The other is as large.
  void copy_from(const DeviceBuffer& other) const;
  /// Repeats `bytes` from `start` on until `length` are written.
  void write(std::uint64_t start, std::string_view bytes, std::uint64_t length) const;
  [[nodiscard]] std::string read(std::uint64_t start, std::uint64_t length) const;

 private:
  CUdeviceptr address_ = 0;
  std::uint64_t size_ = 0;
};

void wait_for_device();

/// One of measuring_kernels.hpp.
void launch_measuring_kernel(const char* name, unsigned blocks, unsigned threads,
                             std::initializer_list<const void*> arguments);

}  // namespace kernpack::compiler
