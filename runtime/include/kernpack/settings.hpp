// What a program may set in place of the KERNPACK_* environment variables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <kernpack/architecture.hpp>
#include <kernpack/diagnostics.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {

/// Each field overrides the variable of its name, as `cache_dir` does KERNPACK_CACHE_DIR. One
/// without a value leaves the variable in force.
struct KERNPACK_DETAIL_STRING_LAYOUT Settings {
  std::optional<std::string> cache_dir = {};
  /// In bytes. Zero turns the disk cache off.
  std::optional<std::uint64_t> cache_size = {};
  std::optional<bool> cache_shared = {};
  /// The path of a libnvJitLink.so, or "none".
  std::optional<std::string> nvjitlink = {};
  std::optional<bool> no_link = {};
  std::optional<Form> form = {};
  std::optional<std::string> dump = {};
  /// The most detailed level that goes to stderr. `set_log_callback` takes the log away from there.
  std::optional<LogLevel> log = {};
  /// Files of tuning results, separated by colons.
  std::optional<std::string> tuning = {};
  /// A directory.
  std::optional<std::string> record = {};
  /// In bytes.
  std::optional<std::uint64_t> record_data = {};
};

/// Replaces all that was set before. Kernels that are loaded stay as they are. Each library that
/// links the static runtime has settings of its own.
void configure(const Settings& settings);

}  // namespace KERNPACK_ABI
}  // namespace kernpack
