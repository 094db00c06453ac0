// The limit on the work of planning.
#pragma once

#include <cstdint>

#include "manifest/diagnostics.hpp"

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

}  // namespace kernpack::compiler
