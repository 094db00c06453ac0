// Compiles a few lines of C++ that include nothing to LTO-IR.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nvidia/nvrtc.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// A fatbin for each text, which is empty if the text does not compile. NVRTC takes 10 ms for what
/// costs nvcc, with its headers, most of a second. Its output depends on the working directory, so
/// it runs in another process, which has a fixed one.
std::vector<std::string> compile_snippets(Workspace& workspace,
                                          const std::vector<std::string>& texts);

/// That process's part: replaces the request in the file by the answer.
void answer_snippets(const std::string& path);

/// The toolkit's NVRTC, if it has one.
std::optional<detail::Nvrtc> nvrtc_of(const Toolkit& toolkit);

}  // namespace kernpack::compiler
