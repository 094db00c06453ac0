// A package, and its kernels by name.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <kernpack/call.hpp>
#include <kernpack/code.hpp>
#include <kernpack/kernel.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {
namespace detail {
class PackageState;
}

/// An axis and its value: a label, an integer or a boolean.
struct KERNPACK_DETAIL_STRING_LAYOUT AxisValue {
  std::string axis;
  std::string value;

  AxisValue(std::string_view name, std::string_view label) : axis(name), value(label) {}

  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  AxisValue(std::string_view name, T number) : axis(name) {
    if constexpr (std::is_same_v<T, bool>) {
      value = number ? "true" : "false";
    } else {
      value = std::to_string(number);
    }
  }
};

struct KERNPACK_DETAIL_CONTAINER_LAYOUT KernelOptions {
  /// Code for open slots. An axis that only chose such a slot's implementation may be left out.
  std::map<std::string, Code> slots = {};
  /// Links from this form alone.
  std::optional<Form> form = {};
  /// If the kernel still needs its LTO link, starts that in the background and returns a slower
  /// kernel linked from the `cubin` form. Later look-ups return the fast one once it is ready.
  bool instant_start = false;
};

/// An axis of a kernel, and the values that the manifest gives it.
struct KERNPACK_DETAIL_CONTAINER_LAYOUT Axis {
  std::string name;
  std::vector<std::string> values;
};

/// A cheap, copyable, thread-safe value. Opening one makes no CUDA call.
class Package {
 public:
  /// If there is no ops.kernpack, but ops.cu12.kernpack or ops.cu13.kernpack, it takes the one that
  /// suits the machine. Only then does it ask the driver for its version, without starting it.
  [[nodiscard]] static Package open(const std::string& path);
  /// Reads the bytes in place: they must outlive the package and its kernels. Letting go of the
  /// last of those waits for their links in the background.
  [[nodiscard]] static Package from_memory(const void* bytes, std::size_t size);

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] KERNPACK_DETAIL_CONTAINER_LAYOUT std::vector<std::string> kernels() const;
  [[nodiscard]] std::vector<Axis> axes(std::string_view kernel) const;

  /// Checks the request. Nothing is linked until the kernel is used.
  [[nodiscard]] Kernel kernel(std::string_view name, const std::vector<AxisValue>& values = {},
                              const KernelOptions& options = {}) const;
  /// The same for a kernel that has a `call`. The axes in its `choose` need no value. A call has no
  /// instant start.
  [[nodiscard]] Call call(std::string_view name, const std::vector<AxisValue>& values = {},
                          const KernelOptions& options = {}) const;

  /// Waits for the stream, and throws a DeviceError that any of its kernels has raised since the
  /// last check.
  KERNPACK_DETAIL_TAKES_STREAM void check(Stream stream = nullptr) const {
    check_on(detail::meant(stream));
  }

 private:
  friend struct detail::Access;
  explicit Package(std::shared_ptr<detail::PackageState> state) : state_(std::move(state)) {}

  void check_on(Stream stream) const;

  std::shared_ptr<detail::PackageState> state_;
};

}  // namespace KERNPACK_ABI
}  // namespace kernpack
