// What a cubin tells of the cost of one of its kernels.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kernpack::compiler {

struct MachineCode {
  std::uint64_t registers = 0;
  /// The bytes of a thread's stack, which holds what is spilled, and local arrays.
  std::uint64_t spills = 0;
  /// Its own, and those of the functions that were linked with it.
  std::uint64_t instructions = 0;
  /// Of the whole cubin.
  std::uint64_t bytes = 0;
  /// A hash of those instructions.
  std::uint64_t digest = 0;
};

MachineCode read_machine_code(std::string_view cubin, const std::string& kernel);

/// By how many percent the worst of the registers, spills and instructions is above `plain`'s.
/// Infinite for spills where that has none.
double excess_over(const MachineCode& plain, const MachineCode& code);

}  // namespace kernpack::compiler
