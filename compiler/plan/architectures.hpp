// Lists of architectures as people and CMake write them, and the patterns that match them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "code/targets.hpp"

namespace kernpack::compiler {

/// What planning knows of the toolkit and the machine.
struct Platform {
  detail::CudaVersion toolkit;
  /// The devices that the toolkit builds for, oldest first.
  std::vector<Capability> devices = detail::known_devices(toolkit);
  /// Gives those of the machine. Only `native` calls it.
  std::function<std::vector<Capability>()> present_devices = {};
};

/// What the native form holds for an architecture.
struct NativeCode {
  bool machine = true;
  bool ptx = true;

  /// "-real", "-virtual" or nothing, as CMake writes it.
  [[nodiscard]] std::string suffix() const {
    return machine == ptx ? "" : machine ? "-real" : "-virtual";
  }
};

/// The items of a list such as "8.0;9.0+PTX", which commas or blanks may separate too.
std::vector<std::string> architecture_items(std::string list);

/// What an item asks for one of its architectures, as it does of CMake.
NativeCode native_code_of(std::string_view text, bool is_newest);

/// Reads one item: an architecture, perhaps with -real or -virtual, `all`, `all-major` or `native`.
/// Throws kernpack::Error for what the toolkit cannot build.
std::vector<Architecture> resolve_architecture(std::string_view text, const Platform& platform);

/// The device of each architecture, and for an `f` one every member of its family among `known`.
std::vector<Capability> devices_named(const std::vector<Architecture>& named,
                                      const std::vector<Capability>& known);

/// Those of the best-known device of a capability.
detail::DeviceLimits typical_limits(Capability device);

/// `80` matches 80 and above, `100f` its family's `f` and `a` targets, and `90a` itself.
bool matches(Architecture pattern, Architecture built);
/// An empty list matches everything.
bool matches_any(const std::vector<Architecture>& patterns, Architecture built);

std::string list_architectures(const std::vector<Architecture>& architectures);

}  // namespace kernpack::compiler
