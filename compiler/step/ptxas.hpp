// Runs the assembler for a step.
#pragma once

#include <cstdint>
#include <string_view>

#include "step/workspace.hpp"

namespace kernpack::compiler {

/// Assembles PTX to relocatable machine code, which is the outcome's output if it succeeds. As a
/// check alone it does not optimise.
Outcome assemble(const Workspace& workspace, std::string_view ptx, Architecture target,
                 bool as_check, std::uint32_t max_registers = 0);

}  // namespace kernpack::compiler
