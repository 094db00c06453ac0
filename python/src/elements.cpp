#include "elements.hpp"

#include "base/text.hpp"

namespace kernpack::python {

using namespace detail;

namespace {

/// The number in one of CUDA's vector types, such as float4 or __half2.
std::optional<NumberType> lane_of(std::string_view name) {
  using enum NumberType::Kind;
  if (name.ends_with("_16a") || name.ends_with("_32a")) name.remove_suffix(4);
  if (name.empty() || name.back() < '1' || name.back() > '4') return std::nullopt;
  name.remove_suffix(1);
  if (name == "float" || name == "double")
    return NumberType{floating, static_cast<std::uint8_t>(name == "float" ? 32 : 64)};
  // Vectors of integers are also how kernels move anything at all, so those take any type.
  return number_named(name);
}

}  // namespace

Elements::Elements(const format::Parameter& pointer) : type(element_of(pointer)) {
  if (type) {
    alignment = std::max<std::uint32_t>(pointer.record_alignment(), pointer.element_size());
  } else {
    type = lane_of(view(pointer.type_name()));
    record_size = pointer.record_size();
    alignment = pointer.record_alignment();
  }
  alignment = std::max(alignment, 1U);
}

std::string Elements::name() const {
  return type ? type->name() : concat("one whose size divides ", record_size, " bytes");
}

std::string wrong_type(std::string_view path, const std::vector<std::string>& valid,
                       NumberType given) {
  return concat("'", path, "' has the dtype ", given.name(), ", but must have ",
                join(valid, " or "));
}

bool Elements::accept(NumberType given) const {
  if (given.bits == 0 || 8 * record_size % given.bits != 0) return false;
  // cuComplex is a float2.
  const bool is_pair =
      type && type->kind == NumberType::Kind::floating &&
      given == NumberType{NumberType::Kind::complex, static_cast<std::uint8_t>(2 * type->bits)};
  return !type || given == *type || (is_pair && 8 * record_size == given.bits);
}

}  // namespace kernpack::python
