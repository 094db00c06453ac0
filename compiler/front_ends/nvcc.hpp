// Runs nvcc and NVRTC for a step, and points their errors at the manifest.
#pragma once

#include <optional>
#include <string>

#include "facts/listing.hpp"
#include "generate/unit_source.hpp"
#include "nvidia/nvrtc.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// The defines that the unit's own text should hold. nvcc would mangle many values on its command
/// line, and a macro named T would break its headers.
std::map<std::string, std::string> defines_in_source(const Options& options);

/// Gives a fatbin for the LTO form, and PTX for any other. `listing` receives the listing, unless
/// it is null.
std::string compile_unit(Workspace& workspace, const UnitSource& source, Form form,
                         std::optional<Listing>* listing = nullptr);

/// A fatbin of LTO-IR from a few lines of C++ that include nothing.
std::string compile_snippet(Workspace& workspace, const std::string& text);

/// The toolkit's NVRTC, if it has one.
std::optional<detail::Nvrtc> nvrtc_of(const Toolkit& toolkit);

}  // namespace kernpack::compiler
