#include "facts/device_type.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

using Kind = DeviceType::Kind;

std::string describe(const DeviceType& type) {
  if (type.kind == Kind::pointer) return describe(type.parts[0]) + '*';
  if (type.kind == Kind::array) {
    return concat(describe(type.parts[0]), '[', type.size == 0 ? "" : concat(type.size), ']');
  }
  if (type.kind != Kind::function) return demangle(type.name);
  return concat(describe(type.parts[0]), '(',
                join(std::span(type.parts).subspan(1), ", ", describe), ')');
}

void add_records_named(const DeviceType& type, std::set<std::string>& names) {
  if (type.kind == Kind::record) names.insert(type.name);
  for (const DeviceType& part : type.parts) add_records_named(part, names);
}

void add_records_within(const Records& records, std::set<std::string>& names) {
  std::vector<std::string> pending(names.begin(), names.end());
  while (!pending.empty()) {
    const auto record = records.find(pending.back());
    pending.pop_back();
    if (record == records.end()) continue;
    std::set<std::string> inner;
    for (const Field& field : record->second.fields) add_records_named(field.type, inner);
    for (const std::string& name : inner) {
      if (names.insert(name).second) pending.push_back(name);
    }
  }
}

bool TypeComparison::agree(const DeviceType& a, const DeviceType& b, int depth) const {
  // Records of different names may point to themselves.
  constexpr int deepest = 6;
  if (a.kind == Kind::unknown || b.kind == Kind::unknown || depth > deepest) return true;
  const auto parts_agree = [&](const DeviceType& x, const DeviceType& y) {
    return agree(x, y, depth);
  };
  const auto is_enumeration = [](const DeviceType& type, const Records& records) {
    const auto record = records.find(type.name);
    return record != records.end() && record->second.kind == Record::Kind::enumeration;
  };
  const auto is_int = [](const DeviceType& type) {
    return type.size == 4 &&
           (type.kind == Kind::signed_integer || type.kind == Kind::unsigned_integer);
  };
  if (a.kind != b.kind) {
    return (is_enumeration(a, first) && is_int(b)) || (is_enumeration(b, second) && is_int(a));
  }
  if (a.kind == Kind::pointer &&
      (a.parts[0].kind == Kind::nothing || b.parts[0].kind == Kind::nothing)) {
    return true;
  }
  if (a.kind != Kind::record) {
    return (a.size == b.size || a.size == 0 || b.size == 0) &&
           std::ranges::equal(a.parts, b.parts, parts_agree);
  }
  if (a.name == b.name || (is_enumeration(a, first) && is_enumeration(b, second))) return true;
  const auto x = first.find(a.name);
  const auto y = second.find(b.name);
  // A record that only one side defines is opaque to the other.
  if (x == first.end() || y == second.end()) return x != first.end() || y != second.end();
  return x->second.kind == y->second.kind &&
         std::ranges::equal(x->second.fields, y->second.fields,
                            [&](const Field& p, const Field& q) {
                              return p.value == q.value && agree(p.type, q.type, depth + 1);
                            });
}

bool TypeComparison::agree(const Record& a, const Record& b) const {
  if (a.kind != b.kind) return false;
  if (a.kind == Record::Kind::enumeration) {
    return std::ranges::all_of(a.fields, [&](const Field& mine) {
      const auto theirs = std::ranges::find(b.fields, mine.name, &Field::name);
      return theirs == b.fields.end() || theirs->value == mine.value;
    });
  }
  return a.alignment == b.alignment && a.packing == b.packing &&
         std::ranges::equal(a.fields, b.fields, [&](const Field& p, const Field& q) {
           return p.name == q.name && p.value == q.value && p.alignment == q.alignment &&
                  agree(p.type, q.type);
         });
}

}  // namespace kernpack::compiler
