#include "manifest/json.hpp"

#include "base/hash.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// No field and no macro has such a name.
constexpr const char* location_key = "@";

void erase_locations(Json& value) {
  if (!value.is_structured()) return;
  if (value.is_object()) value.erase(location_key);
  for (Json& each : value) erase_locations(each);
}

}  // namespace

void to_json(Json& to, const Text& from) {
  to["value"] = from.value;
  to[location_key] = std::tuple(from.at.line, from.at.column, from.at.file);
}

void from_json(const Json& from, Text& to) {
  const Json& at = from.at(location_key);
  to = {from.at("value"), {at.at(0), at.at(1), at.at(2)}};
}

void to_json(Json& to, const Options& from) {
  for_each_option([&](const auto& option) { to[option.key] = from.*option.field; });
}

void from_json(const Json& from, Options& to) {
  for_each_option([&](const auto& option) { from.at(option.key).get_to(to.*option.field); });
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DescriptorSpec, block, shape, strides, padding, layout)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HintSpec, aligned, one, required)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TritonArray, shape, strides, optional)

void to_json(Json& to, const TritonSpec& from) {
  to = {{"constexprs", from.constexprs}, {"options", from.options},
        {"inherited", from.inherited},   {"descriptors", from.descriptors},
        {"specialize", from.specialize}, {"arrays", from.arrays}};
}

void from_json(const Json& from, TritonSpec& to) {
  from.at("constexprs").get_to(to.constexprs);
  from.at("options").get_to(to.options);
  from.at("inherited").get_to(to.inherited);
  from.at("descriptors").get_to(to.descriptors);
  from.at("specialize").get_to(to.specialize);
  from.at("arrays").get_to(to.arrays);
}

Json binary_json(const std::string& bytes) {
  return Json::binary(Json::binary_t::container_type(bytes.begin(), bytes.end()));
}

std::string bytes_in(const Json& binary) {
  return {binary.get_binary().begin(), binary.get_binary().end()};
}

std::string encode(const Json& value) {
  std::string bytes;
  Json::to_cbor(value, bytes);
  return bytes;
}

Json decode(std::string_view bytes) { return Json::from_cbor(bytes); }

std::uint64_t digest_of(Json value) {
  erase_locations(value);
  return checksum(encode(value));
}

}  // namespace kernpack::compiler
