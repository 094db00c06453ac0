#include "step/type_recorder.hpp"

#include "call/numbers.hpp"
#include "facts/layout.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using format::ValueKind;

ValueKind kind_of_value(const DeviceType& type) {
  using Kind = DeviceType::Kind;
  if (type.name == "bool") return ValueKind::boolean;
  switch (type.kind) {
    case Kind::nothing:
      return ValueKind::nothing;
    case Kind::signed_integer:
      return ValueKind::signed_integer;
    case Kind::unsigned_integer:
      return ValueKind::unsigned_integer;
    case Kind::floating:
      return ValueKind::floating;
    case Kind::pointer:
      return ValueKind::pointer;
    case Kind::record:
      return ValueKind::record;
    default:
      return ValueKind::unknown;
  }
}

}  // namespace

void TypeRecorder::describe(const DeviceType& type, format::ParameterT& parameter) {
  parameter.kind = kind_of_value(type);
  const DeviceType& held = type.kind == DeviceType::Kind::pointer ? type.parts[0] : type;
  if (held.kind == DeviceType::Kind::record) parameter.type_name = demangle(held.name);
  if (type.kind == DeviceType::Kind::record) describe_record(type.name, parameter);
  if (&held == &type) return;
  parameter.element = kind_of_value(held);
  parameter.constant = held.constant;
  if (parameter.element != ValueKind::unknown) parameter.element_size = held.size;
  if (parameter.element_size != 0) return;
  auto extent = extent_of(held, records_);
  // The listing defines a record only if some code looks inside it.
  if (const auto number = extent ? std::nullopt : number_named(parameter.type_name))
    extent = {number->bits / 8U, number->bits / 8U};
  parameter.record_size = extent ? extent->size : 0;
  parameter.record_alignment = extent ? extent->alignment : 0;
}

void TypeRecorder::describe_record(const std::string& name, format::ParameterT& parameter) {
  const auto record = find_record(name, records_);
  if (!record) return;
  parameter.enumeration = record->kind == Record::Kind::enumeration;
  const auto layout = parameter.enumeration ? std::nullopt : layout_of(*record, records_);
  // An empty struct has no bytes in the listing, and one as a parameter.
  if (!layout || (layout->extent.size != parameter.size && layout->extent.size != 0)) return;
  format::LayoutT table;
  add_members(*record, 0, table);
  parameter.layout = section_.add_layout(std::move(table));
}

/// The members of bases and of anonymous unions are the record's own to C++.
void TypeRecorder::add_members(const Record& record, std::uint64_t start, format::LayoutT& into) {
  const std::vector<std::uint64_t> offsets = layout_of(record, records_)->offsets;
  for (size_t i = 0; i < record.fields.size(); ++i) {
    const Field& field = record.fields[i];
    const std::string name = own_name(field);
    if (name.empty() || name.starts_with("__b_") || name.starts_with("__v_")) {
      if (const auto inner = find_record(field.type.name, records_))
        add_members(*inner, start + offsets[i], into);
    } else if (name != "__padding") {
      format::ParameterT& member = add_table(into.members);
      member.name = name;
      member.offset = start + offsets[i];
      const DeviceType* element = &field.type;
      for (; element->kind == DeviceType::Kind::array; element = element->parts.data())
        member.lengths.push_back(element->size);
      member.size = extent_of(*element, records_)->size;
      describe(*element, member);
    }
  }
}

/// A base whose padding is used again gives its members one by one, as `__b_4Base_x`.
std::string TypeRecorder::own_name(const Field& field) const {
  constexpr size_t prefix = 4;
  std::string name = field.name;
  for (size_t end = prefix; name.starts_with("__b_") && end < name.size(); ++end) {
    if (name[end] != '_' || !records_.contains("__SO__" + name.substr(prefix, end - prefix)))
      continue;
    name.erase(0, end + 1);
    end = prefix;
  }
  return name;
}

}  // namespace kernpack::compiler
