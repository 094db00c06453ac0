#include "plan/unit.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "manifest/json.hpp"

namespace kernpack::compiler {

using namespace detail;

/// A body's symbol has a digest of this, and tuning results know it, so what is absent adds
/// nothing.
void to_json(Json& to, const EntrySpec& from) {
  to = {{"kernel", from.kernel},       {"code", from.code},
        {"is_body", from.is_body},     {"launch_bounds", from.launch_bounds},
        {"signature", from.signature}, {"constants", from.constants}};
  if (from.triton) to["triton"] = *from.triton;
}

void from_json(const Json& from, EntrySpec& to) {
  to = {from.at("kernel"),        from.at("code"),      from.at("is_body"),
        from.at("launch_bounds"), from.at("signature"), from.at("constants")};
  if (from.contains("triton")) to.triton = from.at("triton").get<TritonSpec>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FunctionSpec, function, impl, signature)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariantSpec, label, owner, entries, functions, globals, uses,
                                   links, native_prelinks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Demand, options, refusal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnitBasis, kind, part, title, company, sources, foreign, open,
                                   options, demands, flavor, forms, slots)

namespace {

/// A step is told its architecture, so a change to the others rebuilds nothing.
Json json_of(const UnitSpec& unit) {
  return Json::array({static_cast<const UnitBasis&>(unit), unit.name, unit.shared_sources,
                      unit.namespaces, unit.beside_callers, unit.shares_a_source, unit.variants});
}

}  // namespace

Location VariantSpec::at() const {
  if (!entries.empty()) return entries[0].code.at;
  return functions.empty() || functions[0].impl.value.empty() ? owner.at : functions[0].impl.at;
}

std::vector<std::filesystem::path> UnitSpec::source_folders(
    const std::filesystem::path& folder) const {
  std::vector<std::filesystem::path> folders = {folder};
  for (const List* list : {&options.include_dirs, &options.system_include_dirs}) {
    for (const std::string& each : *list) folders.push_back(folder / each);
  }
  return folders;
}

bool UnitSpec::is_linked_with_others() const {
  return kind != UnitKind::kernel || std::ranges::any_of(variants, [](const VariantSpec& each) {
           return !each.uses.empty() || !each.links.empty();
         });
}

void check_demands(const UnitBasis& unit, const std::optional<Options>& build,
                   Diagnostics& diagnostics) {
  for (const auto& [options, refusal] : unit.demands) {
    if (!agree_on_link(unit.options, options, build)) diagnostics.error(refusal.at, refusal.value);
  }
}

std::string variant_digest(const VariantSpec& variant) {
  return hexadecimal(digest_of(variant)).substr(0, 10);
}

std::string unit_name(const std::string& part, const UnitBasis& unit) {
  std::string name = part.substr(0, 64);
  std::ranges::replace_if(name, [](char c) { return !is_word_character(c); }, '_');
  return concat(name, '.', hexadecimal(digest_of(unit)).substr(0, 10));
}

std::string encode_unit(const UnitSpec& unit) { return encode(json_of(unit)); }

UnitSpec decode_unit(const std::string& bytes) {
  const Json json = decode(bytes);
  return {json.at(0).get<UnitBasis>(),
          json.at(1),
          json.at(2),
          json.at(3),
          json.at(4),
          json.at(5),
          {},
          json.at(6)};
}

std::string unit_digest(const UnitSpec& unit) { return hexadecimal(digest_of(json_of(unit))); }

}  // namespace kernpack::compiler
