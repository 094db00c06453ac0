// A unit: variants that compile together, with everything that one build step needs to know.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <kernpack/architecture.hpp>

#include "manifest/diagnostics.hpp"
#include "manifest/options.hpp"
#include "manifest/triton_spec.hpp"

namespace kernpack::compiler {

/// One kernel of a variant. A module's variants have several.
struct EntrySpec {
  std::string kernel;
  /// The `entry`, or the `body`.
  Text code;
  bool is_body = false;
  Text launch_bounds;
  Text signature;
  /// By their names.
  std::map<std::string, Text> constants;
  std::optional<TritonSpec> triton = {};

  auto operator<=>(const EntrySpec&) const = default;
};

/// One function of a slot's variant.
struct FunctionSpec {
  /// `impl` is empty if the sources define the function itself, or if only callers do.
  Text function, impl, signature;

  auto operator<=>(const FunctionSpec&) const = default;
};

/// Every string is expanded. Those that do not apply are empty.
struct VariantSpec {
  /// The first combination that gives it, as "type=f32, block=128".
  std::string label;
  /// Its module or slot, as "kernel 'scan'", and where that is declared.
  Text owner;
  std::vector<EntrySpec> entries;
  std::vector<FunctionSpec> functions;
  std::vector<Text> globals;
  /// Names of slots, and of the units that `link` adds.
  std::vector<std::string> uses, links;
  /// It is native but has slots, so its prelinks are whole programs of their own.
  bool native_prelinks = false;

  /// Where its first entry or implementation is named, or else its owner.
  [[nodiscard]] Location at() const;
  /// As "kernel 'scan' (type=f32)".
  [[nodiscard]] std::string describe() const {
    return label.empty() ? owner.value : detail::concat(owner.value, " (", label, ")");
  }

  auto operator<=>(const VariantSpec&) const = default;
};

enum class UnitKind { kernel, slot, link };

/// Link options that a slot, or one kernel of a module, has stated. Whether they are the unit's may
/// depend on the build's flags.
struct Demand {
  Options options;
  /// The error if they are not.
  Text refusal;

  auto operator<=>(const Demand&) const = default;
};

/// Variants for which this is equal may share a unit.
struct UnitBasis {
  UnitKind kind = UnitKind::kernel;
  /// The name of its slot or its file, or of its first module. Modules need not agree on this, or
  /// on the title.
  std::string part;
  /// As "kernel 'scan'", and where that is declared.
  Text title;
  /// Equal for modules that link with the same slots and files. Triton's keep to themselves.
  std::string company;
  std::vector<Text> sources;
  /// Its entries or implementations are symbols of IR, Python or ready-made sources.
  bool foreign = false;
  bool open = false;
  /// As the manifest states them. The build's flags are still to come.
  Options options;
  std::vector<Demand> demands;
  /// For kernels: which builds of the slots they link with.
  std::uint32_t flavor = 0;
  /// Those that the step builds.
  std::vector<Form> forms;
  /// For a whole program: the slots' variants, which are compiled with the kernels.
  std::vector<VariantSpec> slots;

  auto operator<=>(const UnitBasis&) const = default;
};

struct UnitSpec : UnitBasis {
  /// Safe as a file's name, and the same as long as its basis is.
  std::string name;
  /// The package's sources, which come before the unit's own.
  std::vector<Text> shared_sources;
  /// Those of the package's `using`.
  std::vector<std::string> namespaces;
  /// It may be linked with a caller's code.
  bool beside_callers = false;
  /// It is a slot's, and one of its own C++ sources is also that of another part of some link.
  bool shares_a_source = false;
  std::vector<Architecture> architectures;
  std::vector<VariantSpec> variants;

  /// Where the manifest, which is in `folder`, has its sources looked for.
  [[nodiscard]] std::vector<std::filesystem::path> source_folders(
      const std::filesystem::path& folder) const;
  [[nodiscard]] bool is_triton() const {
    return !variants.empty() && !variants[0].entries.empty() && variants[0].entries[0].triton;
  }
  /// Whether any of its variants is linked with another unit.
  [[nodiscard]] bool is_linked_with_others() const;
};

/// Reports each demand that the unit does not meet under the build's flags, or if those are not
/// known, under any.
void check_demands(const UnitBasis& unit, const std::optional<Options>& build,
                   Diagnostics& diagnostics);

/// The name of the first unit with this basis.
std::string unit_name(const std::string& part, const UnitBasis& unit);
/// Ten digits that tell a variant from the others of its package, wherever it stands.
std::string variant_digest(const VariantSpec& variant);

/// For the file that hands a unit from planning to its build step.
std::string encode_unit(const UnitSpec& unit);
UnitSpec decode_unit(const std::string& bytes);
/// Changes when the unit must be rebuilt, which a move of lines in the manifest does not demand.
std::string unit_digest(const UnitSpec& unit);

}  // namespace kernpack::compiler
