// Turns kernpack's errors into the exceptions of kernpack._errors.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "base/text.hpp"
#include "package/request.hpp"

namespace kernpack::python {

void raise_in_python(const Error& error);

/// What is wrong with an argument. Whoever knows the kernel turns it into an Error.
struct BadArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn, gnu::cold]] inline void refuse_argument(std::string_view path, std::string_view fault) {
  throw BadArgument(detail::concat("'", path, "' ", fault));
}

/// `verb` follows "cannot".
[[noreturn]] void refuse_call(std::string_view verb, const detail::format::Index& index,
                              std::uint32_t kernel, const BadArgument& error);

/// Bytes that are no UTF-8, as in a compiler's log, are replaced.
nanobind::str python_text(std::string_view text);

}  // namespace kernpack::python
