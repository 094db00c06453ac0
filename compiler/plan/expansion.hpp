// Expands a part for one combination of its axes and one architecture.
#pragma once

#include <optional>
#include <vector>

#include "plan/graph.hpp"
#include "plan/unit.hpp"

namespace kernpack::compiler {

/// Past about this many variants, each link begins to pay for the others in its unit.
inline constexpr int default_unit_size = 64;

struct Expansion {
  /// The unit that the variant needs, still without a name, architectures or variants.
  UnitSpec unit;
  VariantSpec variant;
  std::vector<Text> link;
  int unit_size = default_unit_size;
};

/// The first case that matches, or null.
const CaseSpec* case_for(const PartSpec& part, const Values& values, Architecture architecture);

/// `link_math` is, for a slot, that of the kernel that it is built for.
Expansion expand_part(const Manifest& manifest, const Part& part, const Values& values,
                      Architecture architecture, const Math& link_math, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
