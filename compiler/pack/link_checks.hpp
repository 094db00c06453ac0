// Checks the built units against each other, so that no request can fail or go wrong at its link.
#pragma once

#include <vector>

#include "build/section.hpp"
#include "nvidia/library_search.hpp"
#include "package/package_file.hpp"
#include "plan/plan.hpp"

namespace kernpack::compiler {

/// For each unit of the plan, and each of its architectures in order, the facts of its variants.
using PackageFacts = std::vector<std::vector<std::vector<VariantFacts>>>;

/// Reads every variant's symbols, and really links each unit and whatever looks doubtful.
void check_links(const Plan& plan, const PackageFacts& facts, const PackageFile& file,
                 const NvidiaLibrary& nvjitlink, unsigned jobs, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
