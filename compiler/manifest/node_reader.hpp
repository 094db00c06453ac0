// Reads values out of YAML nodes, and reports those of the wrong shape.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "manifest/yaml_tree.hpp"

namespace kernpack::compiler {

/// After an error each function gives an empty value, so that reading can go on.
class NodeReader {
 public:
  explicit NodeReader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  Diagnostics& diagnostics() { return diagnostics_; }
  void error(Location at, const std::string& message) { diagnostics_.error(at, message); }

  /// `what` names the node in messages, as "`sources`".
  std::optional<Text> text(const Node& node, std::string_view what);
  /// C++, whose brackets must balance.
  std::optional<Text> code(const Node& node, std::string_view what);
  /// A single value may stand for a list.
  std::vector<Text> texts(const Node& node, std::string_view what);
  std::vector<Text> codes(const Node& node, std::string_view what);
  static std::vector<const Node*> items(const Node& node);
  std::span<const Node::Entry> entries(const Node& node, std::string_view what);
  /// The entries whose keys are among `keys`.
  std::vector<Node::Entry> known_entries(const Node& node, std::string_view what,
                                         const std::vector<std::string>& keys);

  std::optional<bool> boolean(const Text& text, std::string_view what);
  std::optional<int> integer(const Text& text, std::string_view what, int least, int most);
  /// Whether the text can be a name in C++.
  bool identifier(const Text& text, std::string_view what);

 private:
  Diagnostics& diagnostics_;
};

/// Decimal, or hexadecimal after 0x.
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace kernpack::compiler
