// Sorts the flags of ptxas by what they do.
#pragma once

#include <string>
#include <vector>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Flags that only repeat a default are in none of these.
struct PtxasFlags {
  /// They change the instructions, so a route that cannot pass them on is closed.
  std::vector<std::string> code;
  /// They leave the instructions alone, and are passed on where that is possible.
  std::vector<std::string> harmless;
  /// They choose what is printed, and whether that is fatal. Only a build or `verify` uses them.
  std::vector<std::string> reports;
  /// One of those asks for something to be printed.
  bool asks_for_report = false;
};

/// `other_level` says that ptxas would not otherwise optimise at its default level.
PtxasFlags sort_ptxas_flags(const std::vector<std::string>& words, bool other_level = false);

}  // namespace kernpack::inline KERNPACK_ABI::detail
