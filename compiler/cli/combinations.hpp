// Steps through the requests that some values of some axes make.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "package/request.hpp"

namespace kernpack::compiler {

/// For some axes, the positions of some of their values.
using Choices = std::map<std::uint32_t, std::vector<std::uint32_t>>;

std::vector<std::uint32_t> every_value(const detail::format::Index& index, std::uint32_t axis);

/// Calls `visit` with the request under each combination of the choices, until it gives false.
void for_each_combination(const Choices& choices, detail::Request request,
                          const std::function<bool(const detail::Request&)>& visit);

}  // namespace kernpack::compiler
