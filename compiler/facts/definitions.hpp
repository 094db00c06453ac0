// What a unit means by the names that it may share with other units of a link.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "facts/listing.hpp"

namespace kernpack::compiler {

/// A function or variable with external linkage.
struct Meaning {
  bool defined = false;
  bool weak = false;
  /// A linker may put another unit's definition in its place. Not so if it is inlined before then.
  bool replaceable = false;
  /// Some variant of the unit needs it.
  bool reached = false;
  bool own = false;
  /// Equal for two definitions that say the same, with all the static code behind them.
  std::uint64_t digest = 0;
  DeviceType type = {};
  /// The records that its type and its definition name.
  std::set<std::string> records = {};
};

struct Definitions {
  std::map<std::string, Meaning> symbols;
  /// Those that the reached code depends on.
  Records records;
  /// A hash of each reached definition that is the project's or generated, by its name in the
  /// source. It is the same with and without -rdc.
  std::map<std::string, std::uint64_t> wordings;
};

/// Adds what a listing declares and defines. `roots` are what the variants take from it, and `ptx`
/// is its PTX if no LTO-IR is shipped.
void add_definitions(const Listing& listing, const detail::Names& roots,
                     const detail::PtxModule* ptx, Definitions& definitions);

/// Adds the named records, and those within them.
void add_records(const Listing& listing, std::set<std::string> names, Definitions& definitions);

}  // namespace kernpack::compiler
