// Turns LTO-IR, which is opaque, into PTX that can be read.
#pragma once

#include <string>
#include <vector>

#include "code/ptx.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// The unoptimised PTX of fatbins of LTO-IR. With `kernels`, the optimised PTX of those alone.
///
/// After a link at -O0 nvJitLink keeps some optimisations off for the rest of the process, and the
/// prelinks are still to come. So the link is made by another process.
detail::PtxModule view_of_ir(const Workspace& workspace, const std::vector<std::string>& fatbins,
                             const std::vector<std::string>& kernels = {});

/// That process's part: replaces the request in the file by the answer.
void answer_view(const std::string& path);

}  // namespace kernpack::compiler
