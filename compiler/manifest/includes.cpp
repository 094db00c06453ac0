#include "manifest/includes.hpp"

#include <algorithm>
#include <map>

namespace kernpack::compiler {

using namespace detail;

namespace {

class Includer {
 public:
  explicit Includer(NodeReader& reader) : reader_(reader), diagnostics_(reader.diagnostics()) {}

  Node read() {
    const auto parsed = parse_yaml(diagnostics_);
    if (parsed->kind != Node::Kind::map)
      diagnostics_.fail(parsed->at, "a manifest is a map with the keys `package` and `kernels`");
    Node root = without_anchors(*parsed);
    follow(root);
    std::erase_if(root.entries, [](const auto& entry) { return entry.key.value == "include"; });
    std::erase_if(root.entries, [&](const Node::Entry& entry) {
      const bool joins = joined_.contains(entry.key.value);
      if (joins) join_in(entry);
      return joins;
    });
    for (auto& [key, node] : joined_)
      root.entries.push_back({{key, node.at}, std::make_shared<Node>(std::move(node))});
    return root;
  }

 private:
  /// Keys that begin with "x-" hold anchors for use elsewhere.
  static Node without_anchors(Node node) {
    std::erase_if(node.entries,
                  [](const auto& entry) { return entry.key.value.starts_with("x-"); });
    return node;
  }

  void follow(const Node& file) {
    const Node* const names = file.find("include");
    if (names == nullptr) return;
    for (const Text& name : reader_.texts(*names, "`include`")) {
      const int number = diagnostics_.add_file(name);
      if (on_the_way_.contains(number))
        reader_.error(name.at, concat("'", name.value, "' includes this file, directly or not"));
      if (!taken_.insert(number).second) continue;
      const Node included = without_anchors(*parse_yaml(diagnostics_, number));
      on_the_way_.insert(number);
      follow(included);
      on_the_way_.erase(number);
      for (const Node::Entry& entry : reader_.known_entries(
               included, "an included file",
               {"axes", "slots", "kernels", "sources", "host_includes", "using", "include"})) {
        if (entry.key.value != "include") join_in(entry);
      }
    }
  }

  void join_in(const Node::Entry& entry) {
    const std::string& key = entry.key.value;
    const bool is_map = key == "axes" || key == "slots" || key == "kernels";
    Node& all = joined_[key];
    all.kind = is_map ? Node::Kind::map : Node::Kind::list;
    all.at = entry.value->at;
    if (!is_map) {
      for (const Node* item : NodeReader::items(*entry.value))
        all.items.push_back(std::make_shared<Node>(*item));
      return;
    }
    for (const Node::Entry& each : reader_.entries(*entry.value, concat('`', key, '`'))) {
      const auto [earlier, added] = places_.try_emplace({key, each.key.value}, each.key.at);
      const Location at = earlier->second;
      if (added) {
        all.entries.push_back(each);
      } else {
        reader_.error(each.key.at, concat("'", each.key.value, "' is already among the `", key,
                                          "`, at ", diagnostics_.path(at.file), ':', at.line));
      }
    }
  }

  NodeReader& reader_;
  Diagnostics& diagnostics_;
  std::set<int> taken_ = {0}, on_the_way_ = {0};
  /// What included files have given, by its key.
  std::map<std::string, Node> joined_;
  std::map<std::pair<std::string, std::string>, Location> places_;
};

}  // namespace

Node read_with_includes(NodeReader& reader) { return Includer(reader).read(); }

}  // namespace kernpack::compiler
