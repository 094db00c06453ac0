// Runs the assembler for a step.
#pragma once

#include <cstdint>
#include <string_view>

#include "code/ptx.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// Whether the kept code is sure to assemble. ptxas is asked only to parse it, as nvcc does for PTX
/// that it ships, which is five times quicker than assembling. False also if the code has anything
/// that may yet be refused: instructions that need many registers at once, or much memory.
bool parses_and_fits(const Workspace& workspace, const detail::PtxModule& module,
                     const detail::Names& kept, Architecture target);

/// Assembles PTX to relocatable machine code, which is the outcome's output if it succeeds. As a
/// check alone it does not optimise.
Outcome assemble(Workspace& workspace, std::string_view ptx, Architecture target, bool as_check,
                 std::uint32_t max_registers = 0);

/// The same for a whole program, with files in `folder`. `messages` receives what ptxas says if it
/// succeeds.
Outcome assemble_whole(const Toolkit& toolkit, const std::filesystem::path& folder,
                       std::string_view ptx, Architecture target, const List& flags,
                       std::string& messages);

}  // namespace kernpack::compiler
