#include "code/prototype.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

bool agree(ValueType a, ValueType b) {
  // __half is a struct in C++, and a floating-point type in IR.
  const auto is_half = [](ValueType type) {
    return type.size == 2 &&
           (type.kind == ValueType::Kind::floating || type.kind == ValueType::Kind::record);
  };
  return a == b || (is_half(a) && is_half(b));
}

std::string type_name(ValueType type) {
  if (type.kind != ValueType::Kind::unknown) return concat(static_cast<char>(type.kind), type.size);
  return type.size == 0 ? "void" : concat(type.size);
}

}  // namespace

Prototype Prototype::of_sizes(std::uint32_t result, const std::vector<std::uint32_t>& parameters) {
  Prototype prototype{{.size = result}, {}};
  for (const std::uint32_t size : parameters) prototype.parameters.push_back({.size = size});
  return prototype;
}

Prototype Prototype::sizes() const {
  Prototype plain = *this;
  plain.result.kind = ValueType::Kind::unknown;
  for (ValueType& parameter : plain.parameters) parameter.kind = ValueType::Kind::unknown;
  return plain;
}

bool Prototype::agrees_with(const Prototype& other) const {
  return agree(result, other.result) && std::ranges::equal(parameters, other.parameters, agree);
}

std::string Prototype::name() const {
  return concat(type_name(result), '(', join(parameters, ", ", type_name), ')');
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
