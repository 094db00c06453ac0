#include "facts/layout.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::uint64_t rounded_up(std::uint64_t size, std::uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

std::optional<Record> vector_record(std::string_view name) {
  using Kind = DeviceType::Kind;
  if (name == "dim3") name = "uint3";
  const std::uint64_t widest = name.ends_with("_32a") ? 32 : 16;
  if (name.ends_with("4_16a") || name.ends_with("4_32a")) name.remove_suffix(4);
  if (name.size() < 2 || name.back() < '1' || name.back() > '4') return std::nullopt;
  const std::uint64_t count = name.back() - '0';
  const bool is_unsigned = name[0] == 'u';
  const std::string_view element = name.substr(is_unsigned, name.size() - 1 - is_unsigned);
  for (const auto& [spelling, size] : {std::pair("char", 1U),
                                       {"short", 2U},
                                       {"int", 4U},
                                       {"float", 4U},
                                       {"long", 8U},
                                       {"longlong", 8U},
                                       {"double", 8U}}) {
    if (element != spelling) continue;
    const Kind kind = element == "float" || element == "double" ? Kind::floating
                      : is_unsigned                             ? Kind::unsigned_integer
                                                                : Kind::signed_integer;
    Record record{.alignment = count == 3 ? size : std::min(size * count, widest)};
    for (const char member : std::string_view("xyzw", count))
      record.fields.push_back({concat(member), {kind, size, spelling}});
    return record;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Record> find_record(const std::string& name, const Records& records) {
  const auto found = records.find(name);
  return found != records.end() ? found->second : vector_record(name);
}

std::optional<Extent> extent_of(const DeviceType& type, const Records& records, int depth) {
  using Kind = DeviceType::Kind;
  if (type.kind == Kind::pointer) return Extent{8, 8};
  if (type.kind == Kind::array) {
    const auto element = extent_of(type.parts[0], records, depth);
    if (!element || type.size == 0) return std::nullopt;
    return Extent{element->size * type.size, element->alignment};
  }
  if (type.kind != Kind::record)
    return type.size == 0 ? std::nullopt : std::optional(Extent{type.size, type.size});
  const auto record = find_record(type.name, records);
  const auto layout = record ? layout_of(*record, records, depth) : std::nullopt;
  return layout ? std::optional(layout->extent) : std::nullopt;
}

std::optional<Layout> layout_of(const Record& record, const Records& records, int depth) {
  // In a damaged listing a record may hold itself.
  constexpr int deepest = 1000;
  if (depth > deepest) return std::nullopt;
  if (record.kind == Record::Kind::enumeration) {
    // An enumerator that is negative is written in parentheses, and the next as a sum.
    const auto is_small = [](const Field& each) {
      std::string digits = each.value.substr(0, each.value.find('+'));
      std::erase_if(digits, [](char c) { return c == '(' || c == ')'; });
      return parse_number<int>(digits).has_value();
    };
    const bool plain = record.packing != 1 && std::ranges::all_of(record.fields, is_small);
    return plain ? std::optional(Layout{{4, 4}, {}}) : std::nullopt;
  }
  Layout layout{{0, std::max<std::uint64_t>(record.alignment, 1)}, {}};
  for (const Field& field : record.fields) {
    const auto extent = extent_of(field.type, records, depth + 1);
    if (!extent || !field.value.empty() || (record.packing != 0 && field.alignment != 0))
      return std::nullopt;
    std::uint64_t alignment = std::max(extent->alignment, field.alignment);
    if (record.packing != 0) alignment = std::min(alignment, record.packing);
    const bool overlaid = record.kind == Record::Kind::overlay;
    layout.offsets.push_back(overlaid ? 0 : rounded_up(layout.extent.size, alignment));
    layout.extent = {std::max(layout.extent.size, layout.offsets.back() + extent->size),
                     std::max(layout.extent.alignment, alignment)};
  }
  layout.extent.size = rounded_up(layout.extent.size, layout.extent.alignment);
  return layout;
}

}  // namespace kernpack::compiler
