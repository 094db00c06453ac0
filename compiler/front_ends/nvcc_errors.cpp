#include "front_ends/nvcc_errors.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "facts/namespaces.hpp"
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

/// The first error, and the lines that go with it.
std::string_view first_block(std::string_view output) {
  size_t error = output.size();
  for (const char* mark : {"error: ", "error #", "error   : ", "fatal   : "})
    error = std::min(error, output.find(mark));
  if (error == output.size()) return output;
  const std::string_view rest = output.substr(output.substr(0, error).rfind('\n') + 1);
  return rest.substr(0, rest.find("\n\n"));
}

/// The line of the unit's own text in which the error itself lies, or zero.
int line_in_unit(std::string_view block) {
  if (block.starts_with("./")) block.remove_prefix(2);
  if (!block.starts_with("unit.cu(")) return 0;
  return parse_number<int>(block.substr(8, block.find(')') - 8)).value_or(0);
}

/// The manifest's place for the first error: the line of the unit that nvcc names, else a source.
Text origin_of(std::string_view first, Workspace& workspace, const UnitSource& source) {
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

/// The name that an error says is not known, if any. `code` is what the manifest has there.
std::string unknown_in(const std::string& error, std::string_view code) {
  const size_t last_quote = error.rfind('"');
  if (error.ends_with("\" is undefined") || contains(error, " has no member \"")) {
    const size_t start = error.rfind('"', last_quote - 1) + 1;
    return error.substr(start, last_quote - start);
  }
  if (error.ends_with(" is not a template")) return error.substr(0, error.find(' '));
  const std::string_view before = code.substr(0, code.find("::"));
  if (!error.starts_with("name followed by \"::\"") || before.size() == code.size()) return {};
  return {std::find_if_not(before.rbegin(), before.rend(), is_word_character).base(), before.end()};
}

std::string advice_on_namespace(Workspace& workspace, const std::string& name) {
  if (!run(preprocessor_command(workspace, {"-E", "-o", "unit.ii"})).succeeded) return {};
  const auto places = namespaces_with(read_file(workspace.folder / "unit.ii"), name);
  if (places.empty()) return ". The `sources` do not declare it";
  // The project's headers come after the toolkit's.
  return concat(". The sources have '", places.back(), "::", name,
                "': write that, or add `using: ", places.back(), '`');
}

std::string offer(const std::string& signature) {
  return concat("for this variant the source has `signature: \"", signature, "\"`");
}

/// In the manifest's terms. `origin` loses what its line does, if that is beside the point.
std::string cause_of(std::string_view block, Text& origin, Workspace& workspace,
                     const UnitSource& source) {
  if (const auto signature = signature_in_error(block)) return offer(*signature);
  std::string error = first_error(block);
  const int line = line_in_unit(block);
  if (!source.origins.contains(line)) return error;
  if (error.starts_with("cannot determine which instance"))
    return error + "; check its template arguments";
  const bool in_signature = contains(origin.value, ": in the signature '");
  if (const std::string name = unknown_in(error, origin.value); !name.empty()) {
    error += advice_on_namespace(workspace, name);
    if (contains(origin.value, ": cannot match")) origin = variant_of(origin);
  }
  if (!in_signature) return error;
  write_file(workspace.folder / "unit.cu", with_impossible_signature(source, line));
  const auto signature = signature_in_error(
      run(nvcc_command(workspace, Product::ptx, {"-o", "unit.ptx"}, false)).output);
  write_file(workspace.folder / "unit.cu", source.text);
  return signature ? concat(error, "; ", offer(*signature)) : error;
}

/// Without generated code, which would mean nothing to the reader.
std::string excerpt_of(std::string_view block) {
  constexpr size_t most_lines = 20;
  std::vector<std::string_view> lines = split(block, '\n');
  if (line_in_unit(block) != 0) {
    const auto caret = std::ranges::find(lines, "^", trim);
    lines.erase(lines.begin(), caret == lines.end() ? lines.begin() + 1 : caret + 1);
  }
  std::erase_if(lines, [](std::string_view line) {
    return contains(line, "kernpack_glue") || contains(line, "KernpackTypes");
  });
  lines.resize(std::min(lines.size(), most_lines));
  return join(lines, "\n");
}

}  // namespace

void refuse_compilation(Workspace& workspace, const UnitSource& source, const std::string& output) {
  const std::string_view block = first_block(output);
  if (source.guesses.contains(line_in_unit(block))) {
    std::set<std::string> names;
    for (const auto& [line, name] : source.guesses) {
      if (contains(output, concat("unit.cu(", line, "): error"))) names.insert(name);
    }
    if (!names.empty()) throw WrongGuesses(names);
  }
  Text origin = origin_of(block, workspace, source);
  const std::string cause = cause_of(block, origin, workspace, source);
  const char* const hint =
      workspace.unit.slots.empty()
          ? ""
          : ". A `native` prelink compiles the sources of a kernel and its slots as one file";
  const bool in_full = block.size() == output.size() || environment("KERNPACK_LOG") == "debug";
  workspace.fail(origin.at,
                 concat(origin.value, " for sm_", workspace.architecture.name(), ": ",
                        workspace.unstaged(cause), hint),
                 workspace.unstaged(in_full ? output : excerpt_of(block)));
}

}  // namespace kernpack::compiler
