#include "step/declarations.hpp"

#include <kernpack/error.hpp>

#include <algorithm>

#include "base/system.hpp"
#include "code/glue.hpp"
#include "device_error_header.hpp"
#include "front_ends/snippets.hpp"
#include "manifest/manifest.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Collects the project's headers, and points each #include at the copy. NVRTC's preprocessor then
/// decides, as nvcc's did, which are included and how often. The toolkit's are left to it to find.
class HeaderCollector {
 public:
  explicit HeaderCollector(const Workspace& workspace) : workspace_(workspace) {}

  SourceFiles files;

  /// Gives the line that includes the copy.
  std::string add(const fs::path& path) {
    const auto [known, added] = positions_.emplace(fs::canonical(path), files.headers.size());
    if (added) {
      std::string content = read_file(path);
      if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);
      std::erase(content, '\r');
      add_header(path.filename(), content, path.parent_path());
    }
    return include_line(known->second);
  }

 private:
  [[nodiscard]] std::string include_line(size_t position) const {
    return concat("#include \"", files.headers[position].first, "\"\n");
  }

  void add_header(std::string name, std::string_view content, const fs::path& folder) {
    std::ranges::replace_if(name, [](char c) { return !is_word_character(c) && c != '.'; }, '_');
    const size_t position = files.headers.size();
    files.headers.emplace_back(concat(position, '-', name), "");
    // Every line keeps its number, for NVRTC's messages.
    std::string text;
    while (!content.empty()) {
      const std::string_view line = content.substr(0, content.find('\n'));
      content.remove_prefix(std::min(line.size() + 1, content.size()));
      const std::string_view code = trim(line);
      const std::string_view directive = code.starts_with('#') ? trim(code.substr(1)) : "";
      const bool comment = code.starts_with("//") && !contains(code, "*/") && !code.ends_with('\\');
      const auto copy = directive.starts_with("include") ? follow(trim(directive.substr(7)), folder)
                                                         : std::nullopt;
      text += copy ? *copy : concat(comment ? "" : line, '\n');
    }
    files.headers[position].second = std::move(text);
  }

  /// The line that includes the copy, if the header is the project's.
  std::optional<std::string> follow(std::string_view quoted, const fs::path& folder) {
    const size_t end = quoted.find_first_of("\">", 1);
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view name = quoted.substr(1, end - 1);
    // It may begin or end a comment.
    const auto with_rest = [&](const std::string& line) {
      return concat(trim(line), quoted.substr(end + 1), '\n');
    };
    if (name == "kernpack/device_error.cuh") {
      const auto [known, added] = positions_.emplace(name, files.headers.size());
      if (added) add_header("device_error.cuh", device_error_header, {});
      return with_rest(include_line(known->second));
    }
    std::vector<fs::path> folders = workspace_.include_dirs();
    if (quoted[0] == '"') folders.insert(folders.begin(), folder);
    for (const fs::path& each : folders) {
      const bool toolkit =
          fs::exists(each / "cuda_runtime.h") || fs::exists(each / "cuda/std/cstdint");
      if (!toolkit && fs::is_regular_file(each / name)) return with_rest(add(each / name));
    }
    return std::nullopt;
  }

  const Workspace& workspace_;
  std::map<fs::path, size_t> positions_;
};

}  // namespace

std::optional<SourceFiles> carried_declarations(Workspace& workspace) {
  const UnitSpec& unit = workspace.unit;
  const auto nvrtc = nvrtc_of(workspace.toolkit);
  std::string problem = "NVRTC is not installed beside nvcc";
  std::set<std::string> checks;
  for (const VariantSpec& variant : unit.variants) {
    checks.insert(concat("static_assert(sizeof(static_cast<kernpack_glue::Types<",
                         variant.signature.value, ">::Signature*>(&", variant.function.value,
                         ")) != 0);\n"));
  }
  HeaderCollector collector(workspace);
  std::string& text = collector.files.text;
  for (const auto& [name, value] : workspace.options.defines) {
    if (value) text += concat("#define ", name, ' ', *value, '\n');
  }
  bool has_sources = false;
  for (const auto* sources : {&unit.shared_sources, &unit.sources}) {
    for (const Text& source : *sources) {
      if (language_of(source.value) != Language::cuda) continue;
      text += collector.add(workspace.find_source(source));
      has_sources = true;
    }
    if (!has_sources && sources == &unit.sources) {
      const VariantSpec& variant = unit.variants[0];
      text += concat("using KernpackSlot = ", variant.signature.value,
                     ";\nextern \"C\" __device__ KernpackSlot ", variant.function.value, ";\n");
    }
    try {
      if (!nvrtc || text.empty()) continue;
      static_cast<void>(nvrtc->compile(
          {{concat(text, signature_traits, join(checks, "")), collector.files.headers},
           workspace.architecture,
           Form::lto,
           {"-std=c++20"}}));
      return collector.files;
    } catch (const Error& error) {
      problem = "NVRTC cannot compile its declaration: " + first_error(error.log());
    }
  }
  workspace.warn(unit.title.at, concat("callers cannot supply C++ source for the open ",
                                       unit.title.value, ", since ", problem));
  return std::nullopt;
}

}  // namespace kernpack::compiler
