// What `compare` says of one kernel, as JSON and as text.
#pragma once

#include <nlohmann/json.hpp>

#include "compare/comparison.hpp"

namespace kernpack::compiler {

using Report = nlohmann::ordered_json;

double to_hundredths(double number);

/// `tolerance` is the excess, in percent, that needs no other form.
Report comparisons_json(const Plan& plan, const detail::format::Index& index,
                        const std::vector<Comparison>& comparisons, double tolerance);

/// Takes that JSON.
void print_comparisons(const Report& kernel);

}  // namespace kernpack::compiler
