// The limit on the work of planning.
#pragma once

#include <cstdint>

#include "manifest/diagnostics.hpp"

namespace kernpack::compiler {

/// Bounds the work of planning, whose worst case is exponential in the exclusions.
class Budget {
 public:
  /// The default is that of one plan.
  explicit Budget(std::uint64_t steps = 12'000'000) : left_(steps) {}

  /// Where to point if it runs out.
  void blame(Location at) { at_ = at; }
  /// A step is about a hundred nanoseconds, or eight bytes kept. Throws std::length_error if there
  /// are no more.
  void spend(std::uint64_t steps);
  [[nodiscard]] Location blamed() const { return at_; }

 private:
  Location at_;
  std::uint64_t left_;
};

}  // namespace kernpack::compiler
