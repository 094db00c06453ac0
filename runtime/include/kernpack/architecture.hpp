// Devices, the architectures that code is built for, and the forms that code takes.
#pragma once

#include <string>
#include <string_view>

#include <kernpack/version.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {

/// A device's compute capability.
struct Capability {
  int major = 0;
  int minor = 0;

  /// Reads "9.0", "90" or "sm_90".
  [[nodiscard]] static Capability parse(std::string_view text);
  /// That of the calling thread's device. Starts the driver.
  [[nodiscard]] static Capability current();

  [[nodiscard]] constexpr int number() const { return major * 10 + minor; }
  /// As "9.0".
  [[nodiscard]] std::string name() const;

  friend constexpr bool operator==(Capability a, Capability b) { return a.number() == b.number(); }
  friend constexpr bool operator!=(Capability a, Capability b) { return !(a == b); }
};

/// What code is compiled or linked for: 75, 90a, 120f.
struct Architecture {
  enum class Kind {
    plain,     ///< Serves this device and every later one.
    family,    ///< `f`: serves this device and later members of its family.
    specific,  ///< `a`: serves this device alone.
  };

  int number = 0;
  Kind kind = Kind::plain;

  /// Reads "90", "90a", "9.0", "sm_90a" or "compute_120f".
  [[nodiscard]] static Architecture parse(std::string_view text);

  /// As "90a".
  [[nodiscard]] std::string name() const;
  /// The oldest device served.
  [[nodiscard]] constexpr Capability capability() const { return {number / 10, number % 10}; }
  /// Whether PTX or LTO-IR for this architecture can be linked for the device.
  [[nodiscard]] bool serves(Capability device) const;
  /// Whether machine code for this architecture runs on the device.
  [[nodiscard]] bool runs_on(Capability device) const;

  friend constexpr bool operator==(Architecture a, Architecture b) {
    return a.number == b.number && a.kind == b.kind;
  }
  friend constexpr bool operator!=(Architecture a, Architecture b) { return !(a == b); }
};

/// The forms in which a package holds code.
enum class Form {
  lto,     ///< LTO-IR: slots are inlined when the kernel is linked.
  ptx,     ///< PTX: needs only the driver.
  cubin,   ///< Relocatable machine code: links at once.
  native,  ///< Whole-program machine code or PTX, as nvcc makes it: is never linked.
};

/// As "lto".
[[nodiscard]] std::string_view name_of(Form form);

}  // namespace KERNPACK_ABI
}  // namespace kernpack
