#include "generate/forwarder.hpp"

#include <span>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Kind = DeviceType::Kind;

/// Declares types under names of its own, each before its first use.
class TypeWriter {
 public:
  explicit TypeWriter(const Records& records) : records_(records) {}

  /// A name for the type, which is complete.
  std::string value(const DeviceType& type) {
    if (type.kind == Kind::record) define(type.name);
    return name(type);
  }

  /// With the records that are only pointed to, which count for a match too.
  std::string finish() && {
    while (!pointed_to_.empty()) define(pointed_to_.extract(pointed_to_.begin()).value());
    return std::move(text_);
  }

 private:
  std::string alias(const std::string& type) {
    const auto [known, added] = aliases_.emplace(type, concat("KernpackType", aliases_.size()));
    if (added) text_ += concat("using ", known->second, " = ", type, ";\n");
    return known->second;
  }

  std::string name(const DeviceType& type) {
    switch (type.kind) {
      case Kind::pointer:
        return alias(name(type.parts[0]) + '*');
      case Kind::array:
        return alias(concat(value(type.parts[0]), '[', type.size, ']'));
      case Kind::function: {
        std::vector<std::string> names;
        names.reserve(type.parts.size());
        for (const DeviceType& part : type.parts) names.push_back(name(part));
        return alias(concat(names[0], '(', join(std::span(names).subspan(1)), ')'));
      }
      case Kind::record:
        return declare(type.name);
      default:
        return type.name;
    }
  }

  std::string declare(const std::string& key) {
    const auto record = records_.find(key);
    // The listing leaves out the types that every compiler has built in, such as float4.
    const bool keeps_name = record == records_.end() && is_identifier(key) && !key.starts_with('_');
    const auto [known, added] =
        tags_.emplace(key, keeps_name ? key : concat("KernpackRecord", tags_.size()));
    const std::string& tag = known->second;
    if (!added) return tag;
    if (record == records_.end() || record->second.kind != Record::Kind::enumeration) {
      const bool is_union =
          record != records_.end() && record->second.kind == Record::Kind::overlay;
      text_ += concat(is_union ? "union " : "struct ", tag, ";\n");
      pointed_to_.insert(key);
      return tag;
    }
    size_t count = 0;
    const auto enumerator = [&](const Field& each) {
      return concat(tag, '_', count++, " = ", each.value);
    };
    text_ += concat("enum ", record->second.packing == 1 ? "__attribute__((packed)) " : "", tag,
                    " {", join(record->second.fields, ", ", enumerator), "};\n");
    return tag;
  }

  static std::string aligned(std::uint64_t alignment) {
    return alignment == 0 ? "" : concat(" __attribute__((aligned(", alignment, ")))");
  }

  std::string member(const Field& field, size_t position) {
    const bool packed = field.value.ends_with("packed");
    const std::string width = replace_all(field.value, "packed", "");
    return concat("  ", value(field.type),
                  field.name.empty() && !width.empty() ? "" : concat(" m", position),
                  width.empty() ? "" : " : " + width, aligned(field.alignment),
                  packed ? " __attribute__((packed))" : "", ";\n");
  }

  void define(const std::string& key) {
    const std::string tag = declare(key);
    const auto found = records_.find(key);
    if (found == records_.end() || found->second.kind == Record::Kind::enumeration ||
        !defined_.insert(key).second)
      return;
    const Record& record = found->second;
    std::string members;
    for (size_t i = 0; i < record.fields.size(); ++i) {
      // The compiler adds this itself, and then gives it no part in the type.
      const bool is_end_padding =
          i > 0 && i + 1 == record.fields.size() && record.fields[i].name == "__padding";
      if (!is_end_padding) members += member(record.fields[i], i);
    }
    if (record.packing != 0) text_ += concat("#pragma pack(", record.packing, ")\n");
    text_ += concat(record.kind == Record::Kind::overlay ? "union" : "struct",
                    aligned(record.alignment), ' ', tag, " {\n", members, "};\n");
    if (record.packing != 0) text_ += "#pragma pack()\n";
  }

  const Records& records_;
  std::string text_;
  std::map<std::string, std::string> aliases_, tags_;
  std::set<std::string> defined_, pointed_to_;
};

}  // namespace

std::string forwarder_source(const Listing& listing, const std::string& slot,
                             const std::string& implementation) {
  const ListedSymbol& function = *listing.find(slot);
  TypeWriter types(listing.records);
  const std::string start =
      concat("extern \"C\" __device__ ", types.value(function.type.parts.at(0)), ' ');
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (size_t i = 1; i < function.type.parts.size(); ++i)
    parameters.push_back(
        concat(types.value(function.type.parts[i]), ' ', arguments.emplace_back(concat('a', i))));
  const std::string list = concat('(', join(parameters), ')');
  return concat(std::move(types).finish(), start, implementation, list, ";\n", start,
                function.never_inlined ? "__noinline__ " : "", slot, list, " { return ",
                implementation, '(', join(arguments), "); }\n");
}

}  // namespace kernpack::compiler
