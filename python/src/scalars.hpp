// Writes a Python number, or bytes, as the value of a parameter.
#pragma once

#include <nanobind/nanobind.h>

#include "call/numbers.hpp"

namespace kernpack::python {

/// Where a parameter or a member lies among the bytes of all arguments.
struct Leaf {
  std::string path;
  std::uint32_t start = 0;
  std::uint32_t size = 0;
  /// Null if only its size is recorded.
  const detail::format::Parameter* type = nullptr;
  std::optional<detail::NumberType> number = {};

  [[nodiscard]] bool is_pointer() const {
    return type != nullptr && type->kind() == detail::format::ValueKind::pointer;
  }
};

/// These throw BadArgument for a value of another kind, or one that does not fit.
void write_integer(const Leaf& leaf, std::int64_t value, char* arguments);
void write_real(const Leaf& leaf, double value, char* arguments);
/// A pointer takes an address or None, and what is no number takes a buffer of its size.
void write_value(const Leaf& leaf, nanobind::handle value, char* arguments);

}  // namespace kernpack::python
