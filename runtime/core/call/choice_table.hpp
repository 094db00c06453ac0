// What tuning has found: a tree over a call's sizes, whose leaves are its candidates.
#pragma once

#include <string>
#include <vector>

#include "call/formula.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct ChoiceTable {
  /// The leaves that are no candidate.
  static constexpr std::uint32_t keeps_default = none, far = none - 1, stale = none - 2;

  struct Branch {
    /// What is compared. A leaf reads nothing.
    Formula::Node size;
    /// Below this the next branch follows, and otherwise the one at `target`.
    std::int64_t limit = 0;
    /// For a leaf, a candidate's position.
    std::uint32_t target = 0;
    /// The leaf's requirements are not those of the default.
    bool needs_check = false;
    std::uint8_t name_length = 0;
    /// Where its name is in `source`.
    std::uint32_t name_start = 0;

    [[nodiscard]] bool is_leaf() const { return size.size == 0; }
  };

  [[nodiscard]] const Branch* after(const Branch* branch, Addresses arguments) const {
    std::int64_t size = Formula::read_plain(branch->size, arguments);
    if (size < 0) [[unlikely]]
      size = read_integer(branch->size, arguments);
    return size < branch->limit ? branch + 1 : &branches[branch->target];
  }

  std::vector<Branch> branches;
  /// As "the table for 9.0 NVIDIA H100 in the package", and then a line with the tree's text.
  std::string source;
  /// It is for this very model, and not just for the capability.
  bool is_for_model = false;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
