#include "manifest/node_reader.hpp"

#include <algorithm>

#include "base/settings.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

std::optional<Text> NodeReader::text(const Node& node, std::string_view what) {
  const std::string_view value = trim(node.text);
  if (node.kind == Node::Kind::scalar && !value.empty()) {
    return Text{replace_all(std::string(value), "\n", " "), node.at};
  }
  const bool several = node.kind == Node::Kind::list || node.kind == Node::Kind::map;
  error(node.at, concat(what, several ? " must be a single value" : " needs a value"));
  return std::nullopt;
}

std::optional<Text> NodeReader::code(const Node& node, std::string_view what) {
  auto value = text(node, what);
  if (!value || is_balanced(value->value)) return value;
  error(node.at, concat("unbalanced <> or () in '", value->value, "'. ", comma_advice));
  return std::nullopt;
}

std::vector<const Node*> NodeReader::items(const Node& node) {
  if (node.kind != Node::Kind::list) return {&node};
  std::vector<const Node*> items;
  items.reserve(node.items.size());
  for (const auto& item : node.items) items.push_back(item.get());
  return items;
}

std::vector<Text> NodeReader::texts(const Node& node, std::string_view what) {
  std::vector<Text> values;
  for (const Node* item : items(node)) {
    if (auto value = text(*item, what)) values.push_back(*value);
  }
  return values;
}

std::vector<Text> NodeReader::codes(const Node& node, std::string_view what) {
  std::vector<Text> values;
  for (const Node* item : items(node)) {
    if (auto value = code(*item, what)) values.push_back(*value);
  }
  return values;
}

std::span<const Node::Entry> NodeReader::entries(const Node& node, std::string_view what) {
  if (node.kind == Node::Kind::scalar || node.kind == Node::Kind::list) {
    error(node.at, concat(what, " must be a map of `key: value`"));
  }
  return node.entries;
}

std::vector<Node::Entry> NodeReader::known_entries(const Node& node, std::string_view what,
                                                   const std::vector<std::string>& keys) {
  std::vector<Node::Entry> known;
  bool split_text = false;
  for (const Node::Entry& entry : entries(node, what)) {
    if (std::ranges::find(keys, entry.key.value) != keys.end()) {
      known.push_back(entry);
      split_text = !is_balanced(entry.value->text);
    } else if (!split_text || entry.value->kind != Node::Kind::empty) {
      // What follows text that YAML split at a comma is no key, and that error is reported.
      error(entry.key.at, unknown_name("key", entry.key.value, concat("in ", what), keys));
    }
  }
  return known;
}

std::optional<bool> NodeReader::boolean(const Text& text, std::string_view what) {
  const auto value = parse_flag(text.value);
  if (!value) error(text.at, concat(what, " must be true or false, not '", text.value, "'"));
  return value;
}

std::optional<int> NodeReader::integer(const Text& text, std::string_view what, int least,
                                       int most) {
  const auto value = parse_integer(text.value);
  if (value && *value >= least && *value <= most) return static_cast<int>(*value);
  error(text.at, concat(what, " must be a whole number from ", least, " to ", most, ", not '",
                        text.value, "'"));
  return std::nullopt;
}

bool NodeReader::identifier(const Text& text, std::string_view what) {
  if (is_identifier(text.value) && !is_cpp_keyword(text.value)) return true;
  error(text.at, concat(what, " '", text.value, "' is no valid identifier: ",
                        is_identifier(text.value)
                            ? "it is a C++ keyword"
                            : "use ASCII letters, digits and '_', and no digit first"));
  return false;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const auto value =
      parse_number<std::int64_t>(text.substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : 10);
  // The lowest value is how a typed request says that an axis is not given.
  return value == INT64_MIN ? std::nullopt : value;
}

}  // namespace kernpack::compiler
