// The rules that relate architectures, devices and CUDA versions.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <kernpack/architecture.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// In the order of Form.
inline constexpr std::array<std::string_view, 4> form_names = {"lto", "ptx", "cubin", "native"};

struct CudaVersion {
  int major = 0;
  int minor = 0;

  /// Reads "13.2".
  static std::optional<CudaVersion> parse(std::string_view text);
  /// From and to the driver's spelling: 13020 is 13.2.
  static CudaVersion from_number(unsigned number) {
    return {static_cast<int>(number / 1000), static_cast<int>(number % 1000 / 10)};
  }
  [[nodiscard]] unsigned number() const { return major * 1000 + minor * 10; }
  [[nodiscard]] std::string name() const;
  auto operator<=>(const CudaVersion&) const = default;
};

/// The order of selection: `a`, then `f`, then plain, and the newest of each first.
bool more_specific(Architecture a, Architecture b);

/// What to link code for. Family code takes the device's `a` target, because an LTO link for an
/// `f` target loses the suffix and then refuses the family's instructions.
Architecture link_target(Architecture code, Capability device);

/// As "the 12.x family".
std::string devices_served(Architecture architecture);

/// The devices that a toolkit can link for, oldest first, for where it cannot be asked. One newer
/// than `newest_known_toolkit` may know more.
std::vector<Capability> known_devices(CudaVersion toolkit);
inline constexpr CudaVersion newest_known_toolkit = {13, 5};

/// For a chip that has been renamed, the number that other toolkits give it.
std::optional<int> other_number_of(int number);

/// What a call's expressions may ask of a device.
struct DeviceLimits {
  Capability capability;
  std::int64_t multiprocessors = 0;
  /// The most bytes that one block can be given.
  std::int64_t max_shared_memory = 0;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
