// Visits each variant that some offered request reaches, without trying every request. The planner
// builds what this visits, and `verify` links it.
#pragma once

#include <functional>
#include <vector>

#include "plan/requests.hpp"

namespace kernpack::compiler {

/// Of a module or a slot.
struct PartAxes {
  detail::AxisSet own;
  /// Those, and those of every slot that it may call.
  detail::AxisSet reached;
};

struct Walk {
  /// What a visit tells of its variant.
  struct Variant {
    /// The slots that it calls.
    std::vector<std::uint32_t> uses;
    /// For a module's: which builds of the slots it links with.
    std::uint32_t flavor = 0;
  };

  const AxisSizes& sizes;
  const std::vector<PartAxes>& parts;
  const detail::Rules& rules;
  Budget& budget;
  /// Is given a part, and values that are offered whatever the axes without one get. A module's
  /// variant comes before the slots below it. One variant of a slot may come several times.
  std::function<Variant(std::uint32_t part, const detail::Values& offered)> visit;

  void run(std::uint32_t module, Architecture architecture) const;
};

}  // namespace kernpack::compiler
