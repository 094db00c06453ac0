#include "measure/device.hpp"

#include "base/text.hpp"
#include "measure/measuring_kernels.hpp"
#include "nvidia/function_table.hpp"

namespace kernpack::compiler {

using namespace detail;

const MeasuringDriver& measuring_driver() {
  const auto fill = [](void* library) {
    MeasuringDriver table;
    bind_functions(&table, library,
                   KERNPACK_MEASURING_FUNCTIONS(KERNPACK_NAME) "cuEventElapsedTime");
    return table;
  };
  static const auto& table =
      function_table<MeasuringDriver>("libcuda.so.1", fill, LibraryKind::driver);
  return table;
}

DeviceBuffer::DeviceBuffer(std::uint64_t bytes) : size_(bytes) {
  check(measuring_driver().allocate(&address_, bytes), concat("allocate ", bytes, " bytes"));
}

DeviceBuffer& DeviceBuffer::operator=(DeviceBuffer&& other) noexcept {
  std::swap(address_, other.address_);
  std::swap(size_, other.size_);
  return *this;
}

DeviceBuffer::~DeviceBuffer() {
  if (address_ != 0) measuring_driver().release(address_);
}

void DeviceBuffer::fill(std::uint16_t pattern) const {
  check(measuring_driver().fill(address_, pattern, size_ / 2, nullptr), "fill memory");
}

void DeviceBuffer::copy_from(const DeviceBuffer& other) const {
  check(measuring_driver().copy_on_device(address_, other.address_, size_, nullptr), "copy memory");
}

void DeviceBuffer::write(std::uint64_t start, std::string_view bytes, std::uint64_t length) const {
  if (bytes.empty()) return;
  const CUdeviceptr first = address_ + start;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed
  check(driver().copy_to_device(first, bytes.data(), bytes.size(), nullptr), "copy to the device");
  for (std::uint64_t done = bytes.size(); done < length; done *= 2) {
    check(measuring_driver().copy_on_device(first + done, first, std::min(done, length - done),
                                            nullptr),
          "copy memory");
  }
}

std::string DeviceBuffer::read(std::uint64_t start, std::uint64_t length) const {
  std::string bytes(length, '\0');
  check(driver().copy_to_host(bytes.data(), address_ + start, length, nullptr),
        "copy from the device");
  wait_for_device();
  return bytes;
}

void wait_for_device() { check(driver().stream_synchronize(nullptr), "run the kernel"); }

void launch_measuring_kernel(const char* name, unsigned blocks, unsigned threads,
                             std::initializer_list<const void*> arguments) {
  static CUlibrary library = nullptr;
  if (library == nullptr) {
    check(driver().library_load(&library, measuring_kernels, nullptr, nullptr, 0, nullptr, nullptr,
                                0),
          "load the kernels that measure");
  }
  CUkernel kernel = nullptr;
  check(driver().library_get_kernel(&kernel, library, name), concat("find ", name));
  const CUlaunchConfig config = {blocks, 1, 1, threads, 1, 1, 0, nullptr, nullptr, 0};
  check(driver().launch(&config, reinterpret_cast<CUfunction>(kernel),
                        const_cast<void**>(arguments.begin()), nullptr),
        concat("launch ", name));
}

}  // namespace kernpack::compiler
