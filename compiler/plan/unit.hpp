// A unit: variants that compile together, with everything that one build step needs to know.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernpack/architecture.hpp>

#include "manifest/options.hpp"

namespace kernpack::compiler {

/// One kernel of a variant. A module's variants have several.
struct EntrySpec {
  std::string kernel;
  /// The `entry`, or the `body`.
  Text code;
  bool is_body = false;
  Text launch_bounds;
  Text signature;
};

/// Every string is expanded. Those that do not apply are empty.
struct VariantSpec {
  /// The first combination that gives it, as "type=f32, block=128".
  std::string label;
  std::vector<EntrySpec> entries;
  Text function, impl, signature;
  std::vector<Text> globals;
  /// Names of slots, and of the units that `link` adds.
  std::vector<std::string> uses, links;
};

enum class UnitKind { kernel, slot, link };

struct UnitSpec {
  /// Safe as a file's name, and the same as long as the sources and options are.
  std::string name;
  UnitKind kind = UnitKind::kernel;
  /// As "kernel 'scan'", and where that is declared.
  Text title;
  /// The package's sources, and then the unit's own.
  std::vector<Text> shared_sources, sources;
  /// Its entries or implementations are symbols of IR, Python or ready-made sources.
  bool foreign = false;
  bool open = false;
  /// It may be linked with a caller's code.
  bool beside_callers = false;
  Options options;
  /// What a slot states. `options` has its kernel's, and the build's flags are still to come.
  Math slot_math;
  /// For kernels: which builds of the slots they link with.
  std::uint32_t flavor = 0;
  std::vector<Form> forms;
  std::vector<Architecture> architectures;
  std::vector<VariantSpec> variants;

  /// Whether any of its variants is linked with another unit.
  [[nodiscard]] bool is_linked_with_others() const;

  /// As "kernel 'scan' (type=f32)".
  [[nodiscard]] std::string describe(const VariantSpec& variant) const {
    return variant.label.empty() ? title.value
                                 : detail::concat(title.value, " (", variant.label, ")");
  }
};

/// For the file that hands a unit from planning to its build step.
std::string encode_unit(const UnitSpec& unit);
UnitSpec decode_unit(const std::string& bytes);
/// Changes when the unit must be rebuilt, which a move of lines in the manifest does not demand.
std::string unit_digest(const UnitSpec& unit);

}  // namespace kernpack::compiler
