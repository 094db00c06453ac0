// What a step reads out of its compiled C++, beyond the pieces of its variants.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "facts/facts.hpp"
#include "generate/unit_source.hpp"
#include "step/compiled.hpp"

namespace kernpack::compiler {

/// Whether the unoptimised view of LTO-IR tells all that the code behind `roots` does with state
/// and with the addresses of functions. If not, only nvcc's own PTX does.
bool view_shows_all_state(const Compiled& code, const std::vector<std::string>& roots,
                          const UnitSpec& unit);

/// The parameters of a body's kernel that hold a tensor map, and that the body takes by const
/// reference. The hardware cannot read the copy that nvcc would make on the stack.
InPlace parameters_to_keep_in_place(const Compiled& code, const std::string& kernel,
                                    const EntrySpec& entry);

/// Adds what the code means by its names, as far as other units or the host depend on that.
void note_definitions(const Compiled& code, const std::vector<std::string>& roots,
                      const UnitSpec& unit, UnitFacts& facts);

/// In the project's own files among those that the step has read.
ArchitectureTests architecture_tests_of(const Workspace& workspace);

/// The error for code that calls `called`, where the request binds the slot's instances `chosen`.
std::string describe_other_instance(std::string_view caller, std::string_view called,
                                    const std::vector<std::string>& chosen);

}  // namespace kernpack::compiler
