// Cuts one variant's code out of a PTX module, so that a link assembles nothing else.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "code/ptx.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct Slice {
  /// What to keep: closed under references, as `PtxModule::reach` gives it.
  Names kept;
  /// Kept names that are local and that the host must find.
  Names exported;
  /// Kept names whose definitions become local.
  Names hidden;
  /// Kept functions that take other names, and then become visible.
  std::map<std::string_view, std::string_view> renamed;
  /// Empty, or for each item of the module the text that stands for it if it is left out.
  std::span<const std::string> stand_ins;
};

std::string cut(const PtxModule& module, const Slice& slice);

/// The kept names that no statement of the module defines and the driver does not supply.
Names undefined_names(const PtxModule& module, const Names& kept);

/// Whether the kept code calls nothing outside itself and shares no variable.
bool is_leaf(const PtxModule& module, const Names& kept);

/// The largest alignment that the kept code asks of dynamic shared memory, or zero.
std::uint32_t shared_alignment(const PtxModule& module, const Names& kept);

/// Every function and variable that the module offers to other code.
Names visible_names(const PtxModule& module);

}  // namespace kernpack::inline KERNPACK_ABI::detail
