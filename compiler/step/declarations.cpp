#include "step/declarations.hpp"

#include <kernpack/error.hpp>

#include <algorithm>

#include "base/system.hpp"
#include "code/glue.hpp"
#include "code/slot_source.hpp"
#include "device_error_header.hpp"
#include "front_ends/nvcc_command.hpp"
#include "front_ends/snippets.hpp"
#include "generate/names.hpp"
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

  /// Gives the line that includes the copy. Callers may include it by the name that it is `called`,
  /// which for a source that is there already does nothing.
  std::string add(const fs::path& path, std::string_view called, bool is_source) {
    std::string line = copy(path);
    if (!contains(called, "..")) aliases_.emplace(called, is_source ? "" : line);
    return line;
  }

  [[nodiscard]] SourceFiles with_aliases() const {
    SourceFiles all = files;
    all.headers.insert(all.headers.end(), aliases_.begin(), aliases_.end());
    return all;
  }

 private:
  std::string copy(const fs::path& path) {
    const auto [known, added] = positions_.emplace(fs::canonical(path), files.headers.size());
    if (added) {
      std::string content = read_file(path);
      if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);
      std::erase(content, '\r');
      add_header(path.filename(), content, path.parent_path());
    }
    return include_line(known->second);
  }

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
      if (!toolkit && fs::is_regular_file(each / name))
        return with_rest(add(each / name, name, false));
    }
    return std::nullopt;
  }

  const Workspace& workspace_;
  std::map<fs::path, size_t> positions_;
  std::map<std::string, std::string, std::less<>> aliases_;
};

/// One instance of a slot's function, and why callers cannot compile source for it, if they cannot.
struct Row {
  const FunctionSpec* spec;
  std::string obstacle = {};
};

/// The rows that NVRTC cannot declare from the files. Without `with_functions` a row needs only its
/// types.
std::vector<Row> undeclared_rows(const Nvrtc& nvrtc, Architecture architecture, SourceFiles files,
                                 const std::vector<Row>& rows, bool with_functions) {
  if (rows.empty()) return {};
  std::set<std::string> includes;
  std::string checks;
  for (size_t i = 0; i < rows.size(); ++i) {
    const FunctionSpec& spec = *rows[i].spec;
    includes.insert(includes_for(spec.signature.value));
    checks +=
        concat("#line 1 \"<row ", i, ">\"\nstatic_assert(sizeof(static_cast<kernpack_glue::Types<",
               spec.signature.value, ">::Signature*>(",
               with_functions ? '&' + spec.function.value : "nullptr", ")) != 0);\n");
  }
  files.text = concat(join(includes, ""), files.text, signature_traits, checks);
  std::string log;
  try {
    static_cast<void>(nvrtc.compile({std::move(files), architecture, Form::lto, {"-std=c++20"}}));
    return {};
  } catch (const Error& error) {
    log = error.log().empty() ? "error: " + error.cause() : error.log();
  }
  // An error before the rows spoils them all.
  const size_t first_row = std::min(log.find("<row "), log.size());
  const bool in_headers = contains(log.substr(0, first_row), "error: ") ||
                          contains(log.substr(0, first_row), "error #");
  std::vector<Row> left;
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t at = in_headers ? 0 : log.find(concat("<row ", i, ">(1): error"));
    if (at != std::string::npos) left.push_back({rows[i].spec, first_error(log.substr(at))});
  }
  return left;
}

std::vector<Row> rows_of(const UnitSpec& unit) {
  std::vector<Row> rows;
  std::set<std::pair<std::string, std::string>> seen;
  for (const VariantSpec& variant : unit.variants) {
    for (const FunctionSpec& each : variant.functions) {
      if (seen.emplace(each.function.value, each.signature.value).second) rows.push_back({&each});
    }
  }
  return rows;
}

}  // namespace

SourceFiles carried_declarations(Workspace& workspace) {
  const UnitSpec& unit = workspace.unit;
  SourceFiles best;
  for (const auto& [name, value] : workspace.options.defines) {
    if (value) best.macros += concat("#define ", name, ' ', *value, '\n');
  }
  const auto nvrtc = nvrtc_of(workspace.toolkit);
  if (!nvrtc) {
    workspace.warn(
        unit.title.at,
        concat(
            "the open ", unit.title.value,
            " carries no headers for callers' source, since NVRTC is not installed beside nvcc"));
    return best;
  }

  HeaderCollector collector(workspace);
  std::string text = best.macros;
  for (const std::string& name : workspace.options.pre_includes) {
    const fs::path path = workspace.look_for(name);
    text += workspace.is_own(path) && !path.empty() ? collector.add(path, name, true)
                                                    : concat("#include <", name, ">\n");
  }
  const std::vector<Row> rows = rows_of(unit);
  std::optional<std::vector<Row>> left;
  for (const auto* sources : {&unit.shared_sources, &unit.sources}) {
    const size_t before = text.size();
    for (const Text& source : *sources) {
      if (language_of(source.value) != Language::cuda) continue;
      const fs::path path = workspace.find_source(source);
      text += is_toolkit_header(workspace.toolkit, path, source.value)
                  ? concat("#include <", source.value, ">\n")
                  : collector.add(path, source.value, true);
    }
    if (text.size() == before || (left && left->empty())) continue;
    SourceFiles files = collector.with_aliases();
    files.text =
        concat(text, namespace_declarations(unit.namespaces), using_directives(unit.namespaces));
    files.macros = best.macros;
    const auto failed = undeclared_rows(*nvrtc, workspace.architecture, files, rows, true);
    if (left && failed.size() >= left->size() && left->size() < rows.size()) continue;
    if (failed.size() < rows.size()) best = std::move(files);
    left = failed;
  }

  const std::vector<Row>& wanted = left ? *left : rows;
  const auto closed = undeclared_rows(*nvrtc, workspace.architecture, {best.macros}, wanted, false);
  if (closed.empty()) return best;
  const Row& first = *std::ranges::find(wanted, closed[0].spec, &Row::spec);
  workspace.warn(
      unit.title.at,
      concat("callers cannot supply C++ source for the open ", unit.title.value,
             closed.size() < rows.size() ? concat(" where it is '", first.spec->function.value, "'")
                                         : "",
             ", since NVRTC cannot compile its declaration: ",
             first.obstacle.empty() ? closed[0].obstacle : first.obstacle));
  return best;
}

}  // namespace kernpack::compiler
