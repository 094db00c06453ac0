// Decides whether some request gets past a kernel's exclusions, without enumerating requests.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "manifest/axes.hpp"

namespace kernpack::compiler {

/// Bounds the work of planning, whose worst case is exponential in the exclusions.
class Budget {
 public:
  explicit Budget(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// Where to point if it runs out.
  void blame(Location at) { at_ = at; }
  /// A step is about a hundred nanoseconds, or eight bytes kept.
  void spend(std::uint64_t steps);
  [[nodiscard]] Location blamed() const { return at_; }

 private:
  Diagnostics& diagnostics_;
  Location at_;
  std::uint64_t spent_ = 0;
};

/// Gives values to some unset axes so that no exclusion can hold, whatever the rest are given.
std::optional<Values> find_offered(const Axes& axes, Values fixed,
                                   const std::vector<const Condition*>& exclusions, Budget& budget);

/// For each sub-axis among `among` whose rows are there too: what each row does not allow.
std::vector<Condition> sub_axis_exclusions(const Axes& axes, const AxisSet& among, Budget& budget);

}  // namespace kernpack::compiler
