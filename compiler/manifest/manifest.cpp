#include "manifest/manifest.hpp"

#include <algorithm>
#include <filesystem>

#include <kernpack/error.hpp>

#include "base/settings.hpp"
#include "base/system.hpp"
#include "code/targets.hpp"
#include "manifest/includes.hpp"
#include "manifest/part_reader.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

const std::vector<std::string> package_keys = {
    "package", "namespace", "using", "include", "sources", "host_includes", "architectures",
    "forms",   "options",   "axes",  "kernels", "slots",   "tuning"};

/// Of what the tree says, wherever it stands and whatever comments it has.
Key digest_of(const Node& node) {
  KeyBuilder key;
  key.add(static_cast<int>(node.kind)).add(node.text).add(static_cast<int>(node.bare));
  for (const auto& item : node.items) key.add(digest_of(*item));
  for (const auto& [name, value] : node.entries) key.add(name.value).add(digest_of(*value));
  return key.key();
}

std::string read_namespace(const Text& text, NodeReader& reader) {
  std::string name = replace_all(text.value.substr(text.value.starts_with("::") ? 2 : 0), " ", "");
  if (!is_namespace(name))
    reader.error(text.at, concat("'", text.value, "' is no namespace. Write one as outer::inner"));
  return name;
}

/// Each once, and as seen from the manifest's folder.
std::vector<Text> read_paths(const Node& node, std::string_view what, NodeReader& reader) {
  std::vector<Text> paths;
  for (Text path : reader.texts(node, what)) {
    path.value = reader.diagnostics().from_manifest(path, true);
    if (std::ranges::count(paths, normal_path(path), normal_path) == 0) paths.push_back(path);
  }
  return paths;
}

void read_tuning(const std::vector<Text>& names, Diagnostics& diagnostics, Manifest& manifest) {
  for (const Text& name : names) {
    const int file = diagnostics.add_file(name, max_tuning_bytes);
    manifest.tuning.push_back({name.at, file});
    manifest.digest = KeyBuilder().add(manifest.digest).add(diagnostics.text(file)).key();
  }
}

void check_includes(const Manifest& manifest, NodeReader& reader) {
  for (const Text& source : manifest.sources) {
    if (language_of(source.value) == Language::cuda) continue;
    reader.error(
        source.at,
        concat("the package's `sources` are included in every C++ unit, so they must be ",
               list_extensions(Language::cuda), "; other code goes under a kernel's `link`"));
  }
  for (const Text& header : manifest.host_includes) {
    if (header.value.find_first_of("\"<>") == std::string::npos) continue;
    reader.error(header.at, "write the header's name without quotes or <>");
  }
}

}  // namespace

std::string unknown_form(const std::string& name) {
  return unknown_name("form", name, "", {form_names.begin(), form_names.end()});
}

std::string normal_path(const Text& source) {
  return contains(source.value, "/")
             ? std::filesystem::path(source.value).lexically_normal().string()
             : source.value;
}

Manifest read_manifest(Diagnostics& diagnostics) {
  NodeReader reader(diagnostics);
  const Node root = read_with_includes(reader);
  Manifest manifest{.digest = digest_of(root)};
  if (const Node* axes = root.find("axes")) manifest.axes.read(*axes, reader);
  for (const auto& [key, value] : reader.known_entries(root, "the manifest", package_keys)) {
    const std::string what = concat('`', key.value, '`');
    if (key.value == "package") manifest.package = reader.text(*value, what).value_or(Text{});
    if (key.value == "sources") manifest.sources = read_paths(*value, what, reader);
    if (key.value == "host_includes") manifest.host_includes = read_paths(*value, what, reader);
    if (const auto text = key.value == "namespace" ? reader.text(*value, what) : std::nullopt)
      manifest.header_namespace = read_namespace(*text, reader);
    for (const Text& text :
         key.value == "using" ? reader.texts(*value, what) : std::vector<Text>()) {
      const std::string name = read_namespace(text, reader);
      if (std::ranges::count(manifest.namespaces, name) == 0) manifest.namespaces.push_back(name);
    }
    if (key.value == "architectures") manifest.architectures = reader.texts(*value, what);
    if (key.value == "forms") manifest.forms = read_forms(*value, reader);
    if (key.value == "kernels") manifest.kernels = read_parts(*value, false, manifest.axes, reader);
    if (key.value == "slots") manifest.slots = read_parts(*value, true, manifest.axes, reader);
    if (key.value == "tuning") read_tuning(reader.texts(*value, what), diagnostics, manifest);
    if (key.value == "options") {
      const auto as_written = [](const Text& text) { return text; };
      manifest.options_text = read_options(*value, reader, triton_option_keys);
      manifest.options = evaluate_options(manifest.options_text, as_written, reader);
    }
  }
  if (root.find("package") == nullptr)
    reader.error(root.at, "the manifest needs `package`, its name");
  if (!manifest.package.value.empty()) reader.identifier(manifest.package, "the package");
  if (manifest.package.value == "kernpack" || manifest.package.value == "std") {
    reader.error(manifest.package.at, "this namespace is taken; give the package another name");
  }
  if (const auto words = split(manifest.header_namespace, ':');
      std::ranges::count(words, "kernpack") > 0 || (!words.empty() && words[0] == "std"))
    reader.error(root.find("namespace")->at, "this namespace is taken; give the header another");
  if (manifest.kernels.empty())
    reader.error(root.at, "the manifest needs at least one of `kernels`");
  check_includes(manifest, reader);
  return manifest;
}

}  // namespace kernpack::compiler
