#include "front_ends/nvcc_errors.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "front_ends/nvcc_command.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// nvcc does not say which line instantiated a kernel, so the address table is bisected.
std::optional<Text> failing_address(Workspace& workspace, const UnitSource& source) {
  const auto fails_with_first = [&](size_t count) {
    std::string text = source.text.substr(0, source.addresses[count].first);
    write_file(workspace.folder / "unit.cu", text + "    nullptr};\n");
    return !run(nvcc_command(workspace, Product::ir, {"-o", "unit.fatbin"}, false)).succeeded;
  };
  if (source.addresses.empty() || fails_with_first(0)) return std::nullopt;
  size_t good = 0;
  for (size_t bad = source.addresses.size(); bad - good > 1;) {
    const size_t middle = good + (bad - good) / 2;
    (fails_with_first(middle) ? bad : good) = middle;
  }
  write_file(workspace.folder / "unit.cu", source.text);
  return source.addresses[good].second;
}

/// Without what the line does, for an error that lies in a header.
Text variant_of(const Text& origin) {
  return {origin.value.substr(0, origin.value.find(": ")), origin.at};
}

/// The manifest's place for the first error: the line of the unit that nvcc names, else a source.
Text origin_of(std::string_view output, Workspace& workspace, const UnitSource& source) {
  const size_t error = std::min(output.find("error"), output.size());
  const std::string_view rest = output.substr(output.substr(0, error).rfind('\n') + 1);
  const std::string_view first = rest.substr(0, rest.find("\n\n"));
  for (size_t at = first.find("unit.cu"); at != std::string_view::npos;
       at = first.find("unit.cu", at + 1)) {
    // Either "unit.cu(12)", "unit.cu:12:" or "at line 12 of ./unit.cu".
    std::string_view digits = first.substr(std::min(at + 8, first.size()));
    if (digits.empty() || !is_digit(digits[0])) {
      const size_t line = first.rfind("at line ", at);
      digits = line == std::string_view::npos ? "" : first.substr(line + 8);
    }
    const auto number = parse_number<int>(digits.substr(0, digits.find_first_not_of("0123456789")));
    const auto origin = source.origins.find(number.value_or(0));
    if (origin == source.origins.end()) continue;
    return at < first.find("error") ? origin->second : variant_of(origin->second);
  }
  if (contains(first, "instantiation of") && !workspace.debug()) {
    if (const auto origin = failing_address(workspace, source)) return variant_of(*origin);
  }
  const UnitSpec& unit = workspace.unit;
  const std::string title =
      unit.variants.size() == 1 ? unit.variants[0].describe() : unit.title.value;
  for (const auto* list : {&unit.sources, &unit.shared_sources}) {
    for (const Text& file : *list) {
      if (contains(first, fs::path(file.value).filename().string())) return {title, file.at};
    }
  }
  return {title, unit.sources.empty() ? unit.title.at : unit.sources[0].at};
}

}  // namespace

void refuse_compilation(Workspace& workspace, const UnitSource& source, const std::string& output) {
  const Text origin = origin_of(output, workspace, source);
  const char* const hint =
      workspace.unit.slots.empty()
          ? ""
          : ". A `native` prelink compiles the sources of a kernel and its slots as one file";
  workspace.fail(origin.at,
                 concat(origin.value, " for sm_", workspace.architecture.name(), ": ",
                        workspace.unstaged(explain_mismatch(first_error(output))), hint),
                 workspace.unstaged(output));
}

}  // namespace kernpack::compiler
