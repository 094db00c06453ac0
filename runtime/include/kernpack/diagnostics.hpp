// What the runtime has been doing: its log and its counters.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <kernpack/version.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {

enum class LogLevel { warning, info, debug };

/// For `Settings::log`: nothing goes to stderr. No message has this level.
inline constexpr LogLevel log_off{-1};

/// Receives every message, in place of stderr, from any thread. An empty function restores stderr.
void set_log_callback(std::function<void(LogLevel, std::string_view)> callback);

/// Totals since the process began.
struct Counters {
  std::uint64_t links = 0;         ///< Kernels linked at run time.
  std::uint64_t failed_links = 0;  ///< Routes that were tried and failed.
  std::uint64_t link_microseconds = 0;
  std::uint64_t prelinked_hits = 0;
  std::uint64_t disk_cache_hits = 0;
  std::uint64_t libraries_loaded = 0;
  std::uint64_t libraries_unloaded = 0;
};

[[nodiscard]] Counters counters();

}  // namespace KERNPACK_ABI
}  // namespace kernpack
