// How many registers a thread may use. Zero stands for no limit.
#pragma once

#include <algorithm>
#include <cstdint>

#include "code/ptx.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// What a kernel's launch bounds leave each thread, or what it states.
inline std::uint32_t register_budget(const PtxItem& kernel) {
  constexpr std::uint64_t registers_per_multiprocessor = 65536;
  // Registers are handed out to a multiprocessor's four schedulers by warps, in steps of eight.
  const std::uint64_t warps =
      (std::uint64_t{kernel.max_threads} + 31) / 32 * std::max(kernel.min_blocks, 1U);
  if (warps == 0) return kernel.max_registers;
  const std::uint64_t budget = registers_per_multiprocessor / ((warps + 3) / 4 * 4 * 32) / 8 * 8;
  return budget > 255 || budget < 16 ? kernel.max_registers : budget;
}

/// The limit to assemble with, given that so far and one kernel's budget. A function that is
/// `compiled_apart` from the kernel does not know the budget, and must fit it.
inline std::uint32_t register_limit(std::uint32_t limit, std::uint32_t budget,
                                    bool compiled_apart) {
  if (budget == 0) return limit;
  if (limit == 0) return compiled_apart ? budget : 0;
  return std::min(limit, budget);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
