// The build step that completes a library's settings with what only the build can tell. Units are
// rebuilt when its output changes.
#include <set>

#include "cli/cmake_text.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "step/settings.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// No property of a target tells which of its own folders are SYSTEM. But the generator has written
/// that down for its C++ files: in Make's flags.make, or at a build statement of Ninja's.
List system_folders(const std::string& generated, const std::string& target) {
  if (!file_status(generated)) return {};
  const std::string text = read_file(generated);
  const size_t start =
      generated.ends_with(".make") ? 0 : text.find(concat("_COMPILER__", target, '_'));
  const size_t at =
      text.find(generated.ends_with(".make") ? "\nCXX_INCLUDES = " : " INCLUDES = ", start);
  if (at == std::string::npos) return {};
  const std::string line = text.substr(at, text.find('\n', at + 1) - at);
  const List words = shell_words(replace_all(line, "$$", "$"));
  List folders;
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "-isystem") folders.push_back(words[i]);
  }
  return folders;
}

/// Adds each folder that holds a link on the way to `path`. Repointing a link changes its folder.
void add_holders_of_links(const fs::path& path, std::set<std::string>& holders, int depth = 0) {
  constexpr int deepest = 8;
  fs::path so_far;
  for (const fs::path& part : path) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(so_far / part, no_link);
    if (!no_link && depth < deepest) {
      holders.insert(fs::canonical(so_far));
      add_holders_of_links(so_far / target, holders, depth + 1);
    }
    so_far /= part;
  }
}

}  // namespace

void settings_step(const Arguments& arguments) {
  std::string text = read_file(arguments.file);
  for (const std::string& folder : system_folders(arguments.source, arguments.unit))
    text += concat("system=", folder, '\n');
  const BuildSettings settings = parse_build_settings(text);
  std::set<std::string> paths = {settings.nvcc, settings.host_compiler};
  for (const List* list : {&settings.options.include_dirs, &settings.options.system_include_dirs})
    paths.insert(list->begin(), list->end());
  std::set<std::string> inputs = {arguments.file};
  if (file_status(arguments.source)) inputs.insert(arguments.source);
  for (const std::string& list : arguments.search_folders) {
    const std::string folders = read_file(*inputs.insert(list).first);
    for (const std::string_view folder : split(folders, '\n')) paths.emplace(folder);
  }
  // One line for each link, so that a further folder behind the same link changes nothing.
  std::set<std::string> links;
  for (const fs::path path : paths) {
    if (!path.is_absolute()) continue;
    add_holders_of_links(path, inputs);
    fs::path so_far;
    for (const fs::path& part : path) {
      so_far /= part;
      if (std::error_code unknown; fs::is_symlink(so_far, unknown))
        links.insert(concat("link=", so_far.string(), " -> ",
                            fs::weakly_canonical(so_far, unknown).string(), '\n'));
    }
  }
  write_output(arguments.depfile, depfile_text(arguments.output, inputs,
                                               arguments.output + ".inputs", arguments.folder));
  write_if_changed(arguments.output, text + join(links, ""));
}

}  // namespace kernpack::compiler
