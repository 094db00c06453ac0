// A manifest's YAML as a tree of plain text, with aliases and merge keys resolved.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "manifest/diagnostics.hpp"

namespace kernpack::compiler {

struct Node {
  enum class Kind { empty, scalar, list, map };

  struct Entry {
    Text key;
    std::shared_ptr<const Node> value;
  };

  Kind kind = Kind::empty;
  Location at;
  /// A scalar as it was written. `null` and `no` are words like any other.
  std::string text;
  /// It has no quotes and no tag.
  bool bare = false;
  std::vector<std::shared_ptr<const Node>> items;
  std::vector<Entry> entries;
  /// Nodes and bytes of text in and below this one, counting each use of an alias.
  size_t weight = 1;
  size_t bytes = 0;

  /// Null if the map has no such key.
  [[nodiscard]] const Node* find(std::string_view key) const;
};

/// Reports duplicate keys, and throws a Failure if the text is no YAML or is past a limit.
std::shared_ptr<const Node> parse_yaml(Diagnostics& diagnostics, int file = 0);

/// How to mend text that YAML split at a comma.
inline constexpr const char* comma_advice =
    "Inside [] or {} YAML splits at commas, so text with a comma needs quotes";

}  // namespace kernpack::compiler
