#include "pack/parameter_types.hpp"

#include <algorithm>
#include <span>

#include "facts/layout.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Kind = DeviceType::Kind;
using format::TypeKind;

/// Adds the types of one unit to the index, each once.
class TypeWriter {
 public:
  using Positions = std::map<std::string, std::uint32_t>;

  TypeWriter(format::IndexT& index, Positions& positions, const Records& records)
      : index_(index), positions_(positions), records_(records) {}

  std::uint32_t add(const DeviceType& type, bool is_kernel = false) {
    format::TypeT table;
    if (type.kind == Kind::record) return add_record(type.name);
    if (type.kind == Kind::floating) table.kind = TypeKind::floating;
    if (type.kind == Kind::signed_integer || type.kind == Kind::unsigned_integer)
      table.kind = TypeKind::integer;
    if (is_plain_char(type)) {
      table.kind = type.kind == Kind::signed_integer ? TypeKind::char_with_sign
                                                     : TypeKind::char_without_sign;
    }
    if (type.kind == Kind::pointer || type.kind == Kind::array) {
      table.kind = type.kind == Kind::pointer ? TypeKind::pointer : TypeKind::array;
      table.parts = {add(type.parts[0])};
    }
    if (is_kernel) {
      table.kind = TypeKind::function;
      for (const DeviceType& each : std::span(type.parts).subspan(1))
        table.parts.push_back(add(each));
    }
    table.size = type.size;
    return store(std::move(table));
  }

 private:
  std::uint32_t store(format::TypeT table) {
    const std::string key =
        concat(static_cast<int>(table.kind), ' ', table.size, ' ', join(table.parts),
               join(table.members, "", [](const auto& each) {
                 return concat(';', each->name, ' ', each->type, ' ', each->offset);
               }));
    const auto [known, added] = positions_.emplace(key, index_.types.size());
    if (added) index_.types.push_back(std::make_unique<format::TypeT>(std::move(table)));
    return known->second;
  }

  std::uint32_t add_record(const std::string& name) {
    format::TypeT table;
    if (const auto known = written_.find(name); known != written_.end()) return known->second;
    // A record that points to itself sees an unknown type there.
    written_[name] = store({});
    const auto found = records_.find(name);
    if (name == "__half" || name == "__nv_bfloat16") {
      table.kind = name == "__half" ? TypeKind::half : TypeKind::bfloat;
      table.size = 2;
    } else if (found != records_.end() && found->second.kind == Record::Kind::enumeration) {
      table.kind = TypeKind::integer;
    } else if (const auto extent = extent_of({Kind::record, 0, name}, records_);
               extent || found != records_.end()) {
      table.kind = TypeKind::record;
      table.size = extent ? extent->size : 0;
      if (found != records_.end()) add_members(found->second, 0, table);
    }
    return written_[name] = store(std::move(table));
  }

  /// The members of bases and of anonymous unions are the record's own to C++.
  void add_members(const Record& record, std::optional<std::uint64_t> start, format::TypeT& table) {
    const auto layout = layout_of(record, records_);
    for (size_t i = 0; record.own && i < record.fields.size(); ++i) {
      const Field& field = record.fields[i];
      const auto offset =
          layout && start ? std::optional(*start + layout->offsets[i]) : std::nullopt;
      const auto inner = records_.find(field.type.name);
      if ((field.name.empty() || field.name.starts_with("__b_")) && inner != records_.end()) {
        add_members(inner->second, offset, table);
      } else if (is_identifier(field.name) && !field.name.starts_with("__")) {
        auto member = std::make_unique<format::MemberT>();
        member->name = field.name;
        member->type = add(field.type);
        member->offset = offset ? static_cast<std::int64_t>(*offset) : -1;
        // A name that a base has too stands for the later member, or for none.
        std::erase_if(table.members, [&](const auto& each) { return each->name == field.name; });
        table.members.push_back(std::move(member));
      }
    }
  }

  format::IndexT& index_;
  Positions& positions_;
  const Records& records_;
  std::map<std::string, std::uint32_t> written_;
};

/// The toolkit's and the standard's headers give the host the device's types.
bool includes_own_header(const Manifest& manifest, const Toolkit& toolkit) {
  return std::ranges::any_of(manifest.host_includes, [&](const Text& header) {
    return contains(header.value, ".") &&
           std::ranges::none_of(toolkit.include_dirs(), [&](const auto& folder) {
             return std::filesystem::exists(folder / header.value);
           });
  });
}

bool names_own_record(const DeviceType& type, const Records& records) {
  std::set<std::string> names;
  add_records_named(type, names);
  return std::ranges::any_of(names, [&](const std::string& name) {
    const auto record = records.find(name);
    return record != records.end() && record->second.own;
  });
}

/// Its sign depends on the host's processor.
bool names_plain_char(const DeviceType& type) {
  return is_plain_char(type) || std::ranges::any_of(type.parts, names_plain_char);
}

}  // namespace

void add_parameter_types(Assembly& assembly, const Toolkit& toolkit, Diagnostics& diagnostics) {
  const Manifest& manifest = *assembly.plan.manifest;
  const bool own_headers = includes_own_header(manifest, toolkit);
  format::IndexT& index = assembly.writer().index();
  TypeWriter::Positions positions;
  for (size_t kernel = 0; kernel < manifest.kernels.size(); ++kernel) {
    const PartSpec& spec = manifest.kernels[kernel];
    if (spec.signatures.empty()) continue;
    const auto [part, entry] = assembly.plan.place_of(spec);
    const std::vector<Member> members = assembly.members_of(part);
    const auto type_of = [entry = entry](const Member& member) -> const DeviceType& {
      return member.facts->kernel_types[entry];
    };
    const auto is_listed = [&](const Member& each) { return type_of(each).kind == Kind::function; };
    const auto may_differ = [&](const Member& each) {
      return own_headers || names_plain_char(type_of(each)) ||
             names_own_record(type_of(each), each.unit_facts->definitions.records);
    };
    if (!std::ranges::all_of(members, is_listed) || std::ranges::none_of(members, may_differ))
      continue;

    std::set<std::uint32_t> types;
    std::map<std::string, std::uint32_t> by_signature;
    std::map<const UnitFacts*, TypeWriter> writers;
    for (const Member& member : members) {
      const Records& records = member.unit_facts->definitions.records;
      TypeWriter& writer =
          writers.try_emplace(member.unit_facts, index, positions, records).first->second;
      const std::uint32_t type = *types.insert(writer.add(type_of(member), true)).first;
      const Text& signature = member.variant->entries[entry].signature;
      if (by_signature.emplace(signature.value, type).first->second == type) continue;
      diagnostics.warning(signature.at,
                          concat("the variants of ", spec.title(), " mean different types by ",
                                 signature.value, ", and the host has only one meaning. Name the ",
                                 "types through the variables of an axis"));
    }
    index.kernels[kernel]->device_types.assign(types.begin(), types.end());
  }
}

}  // namespace kernpack::compiler
