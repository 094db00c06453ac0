#include "step/declarations.hpp"

#include <kernpack/error.hpp>

#include "base/system.hpp"
#include "code/glue.hpp"
#include "device_error_header.hpp"
#include "front_ends/nvcc.hpp"
#include "manifest/manifest.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Pastes each header in place of its first #include. Those of the toolkit and libcu++ stay as they
/// are.
class Flattener {
 public:
  explicit Flattener(const Workspace& workspace) : workspace_(workspace) {}

  std::string text;

  void add(const fs::path& path) {
    if (!seen_.insert(fs::canonical(path)).second) return;
    std::string content = read_file(path);
    if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);
    std::erase(content, '\r');
    add_text(content, path.parent_path());
  }

 private:
  void add_text(std::string_view content, const fs::path& folder) {
    for (const std::string_view line : split(content, '\n')) {
      const std::string_view code = trim(line);
      const std::string_view directive = code.starts_with('#') ? trim(code.substr(1)) : "";
      const bool comment = code.starts_with("//") && !contains(code, "*/") && !code.ends_with('\\');
      if (comment || (directive.starts_with("pragma") && trim(directive.substr(6)) == "once"))
        continue;
      if (directive.starts_with("include") && paste(trim(directive.substr(7)), folder)) continue;
      // Blank lines are gone, so one that ended a continued line is put back.
      const bool ends_macro =
          line.ends_with('\\') && content.substr(line.end() - content.begin()).starts_with("\n\n");
      text += concat(line, ends_macro ? "\n\n" : "\n");
    }
  }

  bool paste(std::string_view quoted, const fs::path& folder) {
    if (quoted.empty()) return false;
    const std::string_view name = quoted.substr(1, quoted.find_first_of("\">", 1) - 1);
    if (name == "kernpack/device_error.cuh") {
      if (seen_.emplace(name).second) add_text(device_error_header, {});
      return true;
    }
    std::vector<fs::path> folders = workspace_.include_dirs();
    if (quoted[0] == '"') folders.insert(folders.begin(), folder);
    for (const fs::path& each : folders) {
      const bool toolkit =
          fs::exists(each / "cuda_runtime.h") || fs::exists(each / "cuda/std/cstdint");
      if (toolkit || !fs::is_regular_file(each / name)) continue;
      add(each / name);
      return true;
    }
    return false;
  }

  const Workspace& workspace_;
  std::set<fs::path> seen_;
};

}  // namespace

std::optional<std::string> carried_declarations(Workspace& workspace) {
  const UnitSpec& unit = workspace.unit;
  const auto nvrtc = nvrtc_of(workspace.toolkit);
  std::string problem = "NVRTC is not installed beside nvcc";
  std::set<std::string> checks;
  for (const VariantSpec& variant : unit.variants) {
    checks.insert(concat("static_assert(sizeof(static_cast<kernpack_glue::Types<",
                         variant.signature.value, ">::Signature*>(&", variant.function.value,
                         ")) != 0);\n"));
  }
  Flattener flattener(workspace);
  for (const auto& [name, value] : workspace.options.defines) {
    flattener.text += concat("#define ", name, ' ', value, '\n');
  }
  bool has_sources = false;
  for (const auto* sources : {&unit.shared_sources, &unit.sources}) {
    for (const Text& source : *sources) {
      if (source_kind(source.value) != SourceKind::cpp) continue;
      flattener.add(workspace.find_source(source));
      has_sources = true;
    }
    if (!has_sources && sources == &unit.sources) {
      const VariantSpec& variant = unit.variants[0];
      flattener.text +=
          concat("using KernpackSlot = ", variant.signature.value,
                 ";\nextern \"C\" __device__ KernpackSlot ", variant.function.value, ";\n");
    }
    try {
      if (!nvrtc || flattener.text.empty()) continue;
      static_cast<void>(nvrtc->compile({concat(flattener.text, signature_traits, join(checks, "")),
                                        workspace.architecture,
                                        Form::lto,
                                        {"-std=c++20"}}));
      return flattener.text;
    } catch (const Error& error) {
      problem = "NVRTC cannot compile its declaration: " + first_error(error.log());
    }
  }
  workspace.warn(unit.title.at, concat("callers cannot supply C++ source for the open ",
                                       unit.title.value, ", since ", problem));
  return std::nullopt;
}

}  // namespace kernpack::compiler
