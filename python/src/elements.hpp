// Which arrays a pointer takes.
#pragma once

#include "call/numbers.hpp"

namespace kernpack::python {

/// What a pointer's elements are to an array.
struct Elements {
  explicit Elements(const detail::format::Parameter& pointer);

  /// Nothing if any type will do, as for `void` or a struct.
  std::optional<detail::NumberType> type;
  /// Of a struct or a vector type, which may take one more dimension. Otherwise zero.
  std::uint32_t record_size = 0;
  std::uint32_t alignment = 1;

  /// What an array must hold, for messages.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool accept(detail::NumberType given) const;
  /// How many of an array's own elements make one of these.
  [[nodiscard]] std::uint32_t lanes(detail::NumberType given) const {
    return record_size == 0 ? 1 : 8 * record_size / given.bits;
  }
  /// The type of a result that is allocated.
  [[nodiscard]] detail::NumberType allocated() const {
    return type.value_or(detail::NumberType{detail::NumberType::Kind::unsigned_integer, 8});
  }
};

/// The message for an array that has none of the types.
std::string wrong_type(std::string_view path, const std::vector<std::string>& valid,
                       detail::NumberType given);

}  // namespace kernpack::python
