#include "manifest/yaml_tree.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t max_nodes = 200'000;
constexpr size_t max_expanded_bytes = 16U << 20U;
constexpr size_t max_depth = 32;

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(Diagnostics& diagnostics, int file)
      : root(std::make_shared<Node>(Node{.at = {.file = file}})),
        diagnostics_(diagnostics),
        file_(file) {}

  std::shared_ptr<const Node> root;

  [[nodiscard]] Location location_of(const YAML::Mark& mark) const {
    return {std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1, file_};
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp does not say whether nothing was written or the word `null`, which is a fine label.
    const std::string_view text = diagnostics_.text(file_);
    const std::string_view rest = text.substr(std::min<size_t>(mark.pos, text.size()));
    const bool is_value = !open_.empty() && open_.back().key;
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\n,:]}"));
    const bool is_next_key = is_value && rest.substr(word.size()).starts_with(':');
    if ((word == "null" || word == "Null" || word == "NULL") && !is_next_key) {
      OnScalar(mark, "", anchor, std::string(word));
      return;
    }
    add({.at = is_value ? open_.back().key->at : location_of(mark)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor)) diagnostics_.fail(location_of(mark), "this alias holds itself");
    attach(anchors_.at(anchor), location_of(mark));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    add({.kind = Node::Kind::scalar,
         .at = location_of(mark),
         .text = value,
         .bare = tag == "?",
         .bytes = value.size()},
        anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::map, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor = 0;
    std::optional<Text> key = {};
    std::map<std::string, Location> keys = {};
    std::vector<std::shared_ptr<const Node>> merged = {};
  };

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == max_depth) diagnostics_.fail(location_of(mark), "nested too deeply");
    open_.push_back({.node = {.kind = kind, .at = location_of(mark)}, .anchor = anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (const auto& source : done.merged) {
      if (source->kind != Node::Kind::map) diagnostics_.error(source->at, "`<<` merges only maps");
      for (const Node::Entry& entry : source->entries) {
        if (done.keys.emplace(entry.key.value, entry.key.at).second) {
          done.node.entries.push_back(entry);
        }
      }
    }
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    const auto shared = std::make_shared<const Node>(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = shared;
    attach(shared, shared->at);
  }

  void attach(const std::shared_ptr<const Node>& node, Location at) {
    if (open_.empty()) {
      if (node->kind == Node::Kind::empty) return;
      if (root->kind != Node::Kind::empty) diagnostics_.fail(at, "a manifest is one YAML document");
      root = node;
      return;
    }
    Open& parent = open_.back();
    parent.node.weight += node->weight;
    parent.node.bytes += node->bytes;
    if (parent.node.weight > max_nodes || parent.node.bytes > max_expanded_bytes) {
      diagnostics_.fail(at,
                        "with its aliases expanded, the manifest is past the limit of 200,000 "
                        "items or 16 MiB");
    }
    if (parent.node.kind == Node::Kind::list) {
      parent.node.items.push_back(node);
    } else if (parent.key) {
      add_entry(parent, *std::exchange(parent.key, std::nullopt), node);
    } else {
      if (node->kind != Node::Kind::scalar) diagnostics_.fail(at, "a key must be a word");
      parent.key = Text{node->text, at};
    }
  }

  void add_entry(Open& map, const Text& key, const std::shared_ptr<const Node>& value) {
    if (key.value == "<<") {
      if (value->kind != Node::Kind::list) map.merged.push_back(value);
      map.merged.insert(map.merged.end(), value->items.begin(), value->items.end());
      return;
    }
    const auto [first, added] = map.keys.emplace(key.value, key.at);
    if (added) {
      map.node.entries.push_back({key, value});
    } else {
      diagnostics_.error(key.at, concat("duplicate key '", key.value, "'; the first is on line ",
                                        first->second.line));
    }
  }

  Diagnostics& diagnostics_;
  int file_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, std::shared_ptr<const Node>> anchors_;
};

/// Refuses what yaml-cpp would misread, report obscurely, or need too much memory for.
void check_text(Diagnostics& diagnostics, int file) {
  const std::string& text = diagnostics.text(file);
  if (contains(text, std::string_view("\0", 1))) {
    diagnostics.fail({.file = file}, "the manifest is binary or UTF-16; save it as UTF-8");
  }
  const auto separates = [](char c) { return contains(",[{:?-", std::string_view(&c, 1)); };
  if (std::cmp_greater(std::ranges::count_if(text, separates), max_nodes)) {
    diagnostics.fail({.file = file}, "the manifest is past the limit of 200,000 items");
  }
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const size_t start = line.find_first_not_of(" \t");
    if (start == std::string::npos || line[start] == '#') continue;
    if (const size_t tab = line.find('\t'); tab < start) {
      diagnostics.fail({number, static_cast<int>(tab) + 1, file},
                       "YAML is indented with spaces, not tabs");
    }
    if (line.starts_with("```")) {
      diagnostics.fail({number, 1, file}, "this is a Markdown fence; remove the line");
    }
    if (const size_t gap = line.find(":\xC2\xA0"); gap < line.find_first_of("\"'#")) {
      diagnostics.fail({number, static_cast<int>(gap) + 2, file},
                       "a no-break space follows this colon; use a plain space");
    }
    if (line.compare(start, 2, "\xC2\xA0") == 0) {
      diagnostics.fail({number, static_cast<int>(start) + 1, file},
                       "this line is indented with a no-break space; use plain spaces");
    }
  }
}

}  // namespace

const Node* Node::find(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key.value == key) return entry.value.get();
  }
  return nullptr;
}

std::shared_ptr<const Node> parse_yaml(Diagnostics& diagnostics, int file) {
  check_text(diagnostics, file);
  std::istringstream stream(diagnostics.text(file));
  TreeBuilder builder(diagnostics, file);
  try {
    YAML::Parser parser(stream);
    // yaml-cpp yields empty documents without end when it meets a stray comma.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == 8) diagnostics.fail({.file = file}, "a manifest is one YAML document");
    }
  } catch (const YAML::Exception& error) {
    const Location at = builder.location_of(error.mark);
    const bool braces = contains(diagnostics.line(at), "${");
    diagnostics.fail(at, concat("invalid YAML: ", error.msg,
                                braces ? ". Inside [] or {}, text with `${` needs quotes" : ""));
  }
  return builder.root;
}

}  // namespace kernpack::compiler
