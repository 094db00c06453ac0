// Checks the built units against each other, so that no request can fail or go wrong at its link.
#pragma once

#include "nvidia/library_search.hpp"
#include "pack/assembly.hpp"

namespace kernpack::compiler {

/// Reads every variant's symbols, definitions and state. The result does the rest: it really links
/// each unit, and whatever cannot be judged by reading.
[[nodiscard]] std::function<void()> check_links(const Assembly& assembly,
                                                const detail::NvidiaLibrary& nvjitlink,
                                                unsigned jobs, ResultCache& cache,
                                                Diagnostics& diagnostics);

}  // namespace kernpack::compiler
