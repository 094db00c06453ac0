// What Python is told of a call: for its signature, and for a compiler that traces it.
#pragma once

#include "function.hpp"

namespace kernpack::python {

/// A `Description` of kernpack._native.
nb::dict describe(const Function& function);

/// An `Outline` of a call on a device. Each of `given` is a path, and the name of its dtype,
/// "none", or "other".
nb::dict outline(Function& function, const std::vector<std::pair<std::string, std::string>>& given,
                 const nb::tuple& axes, int device);

}  // namespace kernpack::python
