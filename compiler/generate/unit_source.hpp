// The C++ source of a unit.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "plan/unit.hpp"

namespace kernpack::compiler {

/// How one function of a slot is bound.
struct Forwarding {
  /// What its forwarder calls. Empty if the unit defines the function itself.
  std::string implementation;
  /// The unit has a weak forwarder to that, so it needs no other.
  bool is_fallback = false;
};

/// Where a variant's symbols stand in the unit's address table, and how a slot is bound.
struct VariantLayout {
  /// Its kernels, or the slot's functions.
  std::vector<size_t> code;
  std::vector<size_t> globals;
  std::vector<Forwarding> forwardings;
};

struct UnitSource {
  std::string text;
  /// For a line of the text, what it does and the place in the manifest that asked for it.
  std::map<int, Text> origins;
  /// The lines that define a slot's function in a namespace which is only a guess, with its name.
  std::map<int, std::string> guesses;
  /// An array of addresses, through which the PTX tells the symbols' mangled names.
  std::string address_table;
  /// Where in the text each of its elements begins, and the origin of that line.
  std::vector<std::pair<size_t, Text>> addresses;
  std::vector<VariantLayout> variants;
  /// An array with eight bytes for each constant, and the C++ of those in order.
  std::string constant_table;
  std::vector<std::string> constants;
  /// For each signature, an array that holds a kind and a size for each of its types.
  std::map<std::string, std::string> type_tables;
};

/// A foreign kernel's type table has a variable of this name beside it, which points to a function
/// of the signature's type. The listing tells that type in full.
inline constexpr const char* signature_pointer_suffix = "_0";

struct Include {
  /// As the unit spells it.
  std::string path;
  Location at;
};

/// What a unit has before the code for its variants.
struct Preamble {
  /// Macros, and then the headers that flags force in.
  std::string text;
  std::vector<Include> includes;
  /// The text redefines `__device__`, which the code after the sources must not see.
  bool redefines_device = false;
  /// A definition cannot find its namespace through `using`, so each is tried in turn. This has,
  /// for a function's name, how many have been wrong.
  std::map<std::string, size_t> wrong_guesses = {};
};

/// Parameters that are to be `__grid_constant__` although no signature says so: each as the symbol
/// of a body's kernel, and a position.
using InPlace = std::set<std::pair<std::string, size_t>>;

/// The source for `count` variants from `first` on.
UnitSource generate_unit(const UnitSpec& unit, size_t first, size_t count, const Preamble& preamble,
                         const InPlace& in_place = {});

/// The source that a project without kernpack would have: it is host code that names the kernels.
UnitSource generate_plain(const UnitSpec& unit, const Preamble& preamble);

/// The symbol of its address table, or of its constant table, without -rdc.
std::string whole_symbol(const std::string& table);

/// The symbol by which C++ calls the implementation in a foreign source.
std::string foreign_symbol(const UnitSpec& unit, const FunctionSpec& function);

/// The source's own signature, if nvcc's output has an error from a unit's check of one.
std::optional<std::string> signature_in_error(std::string_view output);

/// The source with a signature on this line that fits no function, so that the checks tell theirs.
std::string with_impossible_signature(const UnitSource& source, int line);

/// Whether a symbol is one that `generate_unit` made up.
bool is_generated_symbol(std::string_view symbol);

}  // namespace kernpack::compiler
