#include "step/workspace.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "device_error_header.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Many projects bring a newer copy of the toolkit's C++ libraries.
bool is_in_a_copy_of_cccl(const std::string& path) {
  for (const auto& [library, mark] : {std::pair("/cuda/", "std/version"),
                                      {"/cub/", "version.cuh"},
                                      {"/thrust/", "version.h"},
                                      {"/nv/", "target"}}) {
    for (size_t at = path.find(library); at != std::string::npos; at = path.find(library, at + 1)) {
      if (fs::is_regular_file(concat(path.substr(0, at), library, mark))) return true;
    }
  }
  return false;
}

}  // namespace

Options effective_options(const UnitBasis& unit, const BuildSettings& settings) {
  Options outer = settings.options;
  outer.include_dirs.clear();
  outer.system_include_dirs.clear();
  Options inner = unit.options;
  inner.merge(settings.appended);
  Options all = inner.resolved_inside(outer);
  all.merge({.ptxas_flags = implied_ptxas_flags(all.nvcc_flags)});
  return all;
}

Workspace::Workspace(const UnitSpec& unit, Architecture architecture, const BuildSettings& settings,
                     const Toolkit& toolkit, fs::path folder, Diagnostics& diagnostics)
    : unit(unit),
      architecture(architecture),
      settings(settings),
      toolkit(toolkit),
      folder(std::move(folder)),
      options(effective_options(unit, settings)),
      diagnostics_(diagnostics),
      manifest_folder_(fs::absolute(diagnostics.path()).parent_path()) {
  check_demands(unit, settings.options, diagnostics);
  diagnostics.throw_if_errors();
  fs::remove_all(this->folder);
  fs::create_directories(this->folder / "headers/kernpack");
  write_file(this->folder / "headers/kernpack/device_error.cuh", device_error_header);
  dependencies.insert(settings.files.begin(), settings.files.end());
  const auto real_folders = [&](List Options::* field) {
    std::vector<fs::path> folders;
    for (const Options* each : {&settings.prepended, &options, &settings.options}) {
      for (const std::string& name : each->*field) {
        const fs::path path = fs::weakly_canonical(manifest_folder_ / name);
        if (std::ranges::count(folders, path) == 0) folders.push_back(path);
      }
    }
    return folders;
  };
  system_dirs_ = real_folders(&Options::system_include_dirs);
  include_dirs_ = real_folders(&Options::include_dirs);
  // The preprocessor searches a system folder after all others, even if -I names it too.
  std::erase_if(include_dirs_, [&](const fs::path& each) { return is_system_dir(each); });
  include_dirs_.insert(include_dirs_.end(), system_dirs_.begin(), system_dirs_.end());
}

bool Workspace::is_system_dir(const fs::path& real) const {
  return std::ranges::count(system_dirs_, real) > 0;
}

bool Workspace::is_in_system_dir(const std::string& path) const {
  return std::ranges::any_of(
      system_dirs_, [&](const fs::path& each) { return path.starts_with(each.string() + '/'); });
}

bool Workspace::builds(Form form) const {
  const auto has = [&](Form each) {
    return std::ranges::find(unit.forms, each) != unit.forms.end();
  };
  if (!debug() || form == Form::cubin || form == Form::native) return has(form);
  return form == Form::ptx && (has(Form::ptx) || has(Form::lto));
}

std::vector<fs::path> Workspace::source_folders() const {
  std::vector<fs::path> folders = {manifest_folder_};
  folders.insert(folders.end(), include_dirs_.begin(), include_dirs_.end());
  std::ranges::copy(toolkit.include_dirs(), std::back_inserter(folders));
  return folders;
}

fs::path Workspace::look_for(const std::string& name) {
  for (const fs::path& each : source_folders()) {
    const fs::path path = each / name;
    if (!fs::is_regular_file(path)) continue;
    // The folder is resolved and the file is not, so that a link keeps its own neighbours.
    const fs::path found = fs::canonical(path.parent_path()) / path.filename();
    dependencies.insert(found);
    return found;
  }
  return {};
}

fs::path Workspace::find_source(const Text& source) {
  if (fs::path found = look_for(source.value); !found.empty()) return found;
  const fs::path beside = manifest_folder_ / source.value;
  const std::string hint =
      contains(source.value, "\\")
          ? "; write paths with /"
          : did_you_mean(beside.filename().string(), folder_entries(beside.parent_path()));
  fail(source.at,
       concat("cannot find '", source.value, "' beside the manifest or on the include path", hint),
       join(source_folders(), "\n",
            [](const fs::path& each) { return "looked in " + each.string(); }));
}

std::string Workspace::staged(const fs::path& real) {
  const auto is_plain = [](char c) {
    return is_word_character(c) || contains("/.-+", std::string_view(&c, 1));
  };
  if (has_line_tables() && std::ranges::all_of(real.string(), is_plain)) return real;
  const size_t number = std::ranges::find(staged_, real) - staged_.begin();
  std::string name = concat("staged", number);
  if (number == staged_.size()) {
    staged_.push_back(real);
    fs::create_directory_symlink(real, folder / name);
  }
  return name;
}

bool Workspace::is_own(const std::string& path) const {
  const auto includes_in = [&](const std::string& root) {
    return path.starts_with(root + "/include/") || path.starts_with(root + "/targets/") ||
           (path.starts_with(root + "/lib/gcc/") || contains(path, "/sysroot/usr/include/"));
  };
  return !includes_in(toolkit.root()) && !includes_in("/usr") && !is_in_a_copy_of_cccl(path) &&
         !path.starts_with(fs::weakly_canonical(folder).string() + '/');
}

std::string Workspace::unstaged(std::string_view text) const {
  std::string result =
      replace_all(replace_all(std::string(text), "./staged", "staged"), "./unit.cu", "unit.cu");
  result = replace_all(result, "unit.cu(", (folder / "unit.cu(").string());
  for (size_t i = 0; i < staged_.size(); ++i) {
    result = replace_all(result, concat("staged", i, '/'), staged_[i].string() + '/');
  }
  return result;
}

void Workspace::fail(Location at, const std::string& message, std::string_view output) const {
  std::string text = message;
  for (const std::string_view line : split(output, '\n')) text += concat("\n  | ", line);
  // nvcc's tools crash or blame something else when they cannot write, and then free some space.
  if (std::error_code unknown;
      !output.empty() && fs::space(folder, unknown).available < 64U << 20U) {
    text += concat("\nLittle room is left in '", folder.string(), "', so the disk may be full.");
  }
  diagnostics_.fail(at, text);
}

std::string first_error(std::string_view output) {
  for (const std::string_view line : split(output, '\n')) {
    for (const std::string_view word : {"error: ", "error #", "error   : ", "fatal   : "}) {
      const size_t at = line.find(word);
      if (at != std::string_view::npos) return std::string(line.substr(line.find(": ", at) + 2));
    }
  }
  return "the tool failed";
}

}  // namespace kernpack::compiler
