#include "call/numbers.hpp"

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

using format::ValueKind;
using NumberKind = NumberType::Kind;

std::optional<NumberType> number_with(ValueKind kind, unsigned size, std::string_view name) {
  if (kind == ValueKind::record) return number_named(name);
  if (kind < ValueKind::boolean || kind > ValueKind::floating) return std::nullopt;
  return NumberType{kind == ValueKind::boolean          ? NumberKind::boolean
                    : kind == ValueKind::floating       ? NumberKind::floating
                    : kind == ValueKind::signed_integer ? NumberKind::signed_integer
                                                        : NumberKind::unsigned_integer,
                    static_cast<std::uint8_t>(8 * size)};
}

std::string describe_value(ValueKind kind, unsigned size, std::string_view name) {
  if (kind == ValueKind::record) return std::string(name);
  if (kind == ValueKind::nothing) return "void";
  if (kind == ValueKind::pointer) return "void*";
  if (const auto number = number_with(kind, size, name)) return number->name();
  return size == 0 ? "?" : concat(size, size == 1 ? " byte" : " bytes");
}

}  // namespace

std::string NumberType::name() const {
  switch (kind) {
    case Kind::signed_integer:
      return concat("int", +bits);
    case Kind::unsigned_integer:
      return concat("uint", +bits);
    case Kind::floating:
      return concat("float", +bits);
    case Kind::bfloat:
      return concat("bfloat", +bits);
    case Kind::complex:
      return concat("complex", +bits);
    case Kind::boolean:
      return "bool";
    case Kind::e4m3:
      return "float8_e4m3fn";
    case Kind::e5m2:
      return "float8_e5m2";
    case Kind::e8m0:
      return "float8_e8m0fnu";
  }
  return concat("DLPack's type ", static_cast<int>(kind), " of ", +bits, " bits");
}

std::optional<NumberType> number_named(std::string_view name) {
  // Several libraries have a template of this name.
  if (name.ends_with("::complex<float>")) return NumberType{NumberKind::complex, 64};
  if (name.ends_with("::complex<double>")) return NumberType{NumberKind::complex, 128};
  constexpr std::pair<std::string_view, NumberType> classes[] = {
      {" __half cutlass::half_t c10::Half ", {NumberKind::floating, 16}},
      {" __nv_bfloat16 cutlass::bfloat16_t c10::BFloat16 ", {NumberKind::bfloat, 16}},
      {" __nv_fp8_e4m3 cutlass::float_e4m3_t c10::Float8_e4m3fn ", {NumberKind::e4m3, 8}},
      {" __nv_fp8_e5m2 cutlass::float_e5m2_t c10::Float8_e5m2 ", {NumberKind::e5m2, 8}},
      {" __nv_fp8_e8m0 cutlass::float_ue8m0_t c10::Float8_e8m0fnu ", {NumberKind::e8m0, 8}}};
  for (const auto& [names, type] : classes) {
    if (contains(names, concat(' ', name, ' '))) return type;
  }
  return std::nullopt;
}

std::optional<NumberType> number_of(const format::Parameter& type) {
  return number_with(type.enumeration() ? ValueKind::signed_integer : type.kind(), type.size(),
                     view(type.type_name()));
}

std::optional<NumberType> element_of(const format::Parameter& pointer) {
  return number_with(pointer.element(), pointer.element_size(), view(pointer.type_name()));
}

bool is_real(const format::Parameter& type) {
  const auto number = number_of(type);
  return number && (number->kind == NumberKind::floating || number->kind == NumberKind::bfloat);
}

bool fits(std::int64_t value, const format::Parameter& type) {
  if (type.kind() == ValueKind::boolean) return value == 0 || value == 1;
  const bool is_unsigned = type.kind() == ValueKind::unsigned_integer;
  if (is_unsigned && value < 0) return false;
  if (type.size() >= 8 || type.size() == 0) return type.size() >= 8;
  const std::int64_t above = value >> (8 * type.size() - (is_unsigned ? 0 : 1));
  return above == 0 || above == -1;
}

std::string describe_type(const format::Parameter& type) {
  const std::string_view name = view(type.type_name());
  if (type.kind() != ValueKind::pointer) return describe_value(type.kind(), type.size(), name);
  return concat(type.constant() ? "const " : "",
                describe_value(type.element(), type.element_size(), name), '*');
}

std::string describe_parameter(const format::Parameter& parameter) {
  const std::string_view name = view(parameter.name());
  return concat(describe_type(parameter), name.empty() ? "" : " ", name);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
