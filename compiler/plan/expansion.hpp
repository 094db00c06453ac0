// Expands a part for one combination of its axes and one architecture.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "plan/graph.hpp"
#include "plan/unit.hpp"

namespace kernpack::compiler {

/// Past about this many variants, each link begins to pay for the others in its unit.
inline constexpr int default_unit_size = 64;

struct Expansion {
  UnitBasis unit;
  VariantSpec variant;
  std::vector<Text> link;
  /// Absent unless the manifest states it.
  std::optional<int> unit_size;
  /// Those that its kernels state, and whether some kernel states none.
  std::set<Form> forms;
  bool has_package_forms = false;
  /// About how much text each holds, for the budget.
  size_t unit_bytes = 0, variant_bytes = 0;

  [[nodiscard]] bool is_triton() const {
    return !variant.entries.empty() && variant.entries[0].triton;
  }
};

/// The first language among the sources that is, or null.
const LanguageTraits* typed_by_signature(const std::vector<Text>& sources);

/// About how many bytes of text it holds.
size_t weight_of(const UnitBasis& unit);

/// What a kernel's slots take from its options.
Options inherited_from(const Options& kernel);

/// `inherited` is, for a slot, from the kernel that it is built for.
Expansion expand_part(const Manifest& manifest, const Part& part, const detail::Rules& rules,
                      const detail::Values& values, Architecture architecture,
                      const Options& inherited, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
