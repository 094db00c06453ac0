// What a step learns of its unit, for the checks that compare units.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "code/prototype.hpp"
#include "facts/architecture_tests.hpp"
#include "facts/definitions.hpp"
#include "facts/footprint.hpp"

namespace kernpack::compiler {

/// What can be seen of a variant without linking it.
struct VariantFacts {
  /// Symbols, each with its prototype if it is a function.
  std::map<std::string, std::optional<detail::Prototype>> needs, provides;
  /// Prototypes with their kinds: of a slot's function, and of what IR calls.
  std::map<std::string, detail::Prototype> types, foreign_calls;
  /// What its kernels and listed globals reach in any link.
  Footprint footprint;
  /// What each symbol that it provides reaches, in a link where something needs that symbol.
  std::map<std::string, Footprint> exports;
  /// The type of each of its kernels, if they are C++.
  std::vector<DeviceType> kernel_types;
  /// Those of a slot's functions.
  std::vector<std::string> slot_symbols;
  /// Of C++: its kernels, or the functions that call its slot's implementations.
  std::vector<std::string> roots;
  /// Theirs in the variant's own compilation. A unit of several compilations defines a slot in
  /// each.
  std::vector<std::uint64_t> root_wordings;
  /// For each kernel that can be read, its PTX directives, such as those of `__cluster_dims__`.
  std::vector<std::string> launch_directives;
  /// Of C++: the variable that each of its `globals` names, by its name in the source.
  std::vector<std::string> globals;
  std::uint64_t shared_memory = 0;
  /// Changes with the code that it reaches and with how that is compiled, and with nothing else.
  std::uint64_t code = 0;
  /// Some of its code cannot be read, so only a link can check it.
  bool opaque = false;
  /// It is a slot's, and has a forwarder of its own.
  bool forwarded = false;
};

struct UnitFacts {
  std::vector<VariantFacts> variants;
  /// Its symbols are there only if it is linked with other units.
  Definitions definitions;
  ArchitectureTests architecture_tests;
  /// For ptxas, if a prelink is made from the unit's native PTX.
  std::vector<std::string> native_flags;
};

std::string encode_facts(const UnitFacts& facts);
UnitFacts decode_facts(std::string_view bytes);

/// Equal for two variants that reach the same state and the same symbols of other units.
std::uint64_t footprint_digest(const VariantFacts& facts);

}  // namespace kernpack::compiler
