// Checks that the units of a link mean the same by the names that they share. The linkers take one
// definition for all of them, and compare no types.
#pragma once

#include "pack/assembly.hpp"

namespace kernpack::compiler {

void check_definitions(const Assembly& assembly, Diagnostics& diagnostics);

/// A name that means one thing to a part that is compiled by itself, and another in the whole
/// program that holds the part. There the parts share their macros, and the headers with guards.
std::optional<std::string> changed_by_company(const Member& part, const Member& whole);

/// The same for what the part's `entry`, `body`, `impl` and `globals` name, and for its kernels'
/// launch attributes.
std::optional<std::string> redirected_by_company(const Member& part, const Member& whole);

}  // namespace kernpack::compiler
