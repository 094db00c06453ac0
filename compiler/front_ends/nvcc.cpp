#include "front_ends/nvcc.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "base/hash.hpp"
#include "base/system.hpp"
#include "front_ends/dependencies.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Macros that change the headers that nvcc includes before the unit.
bool belongs_on_command_line(const std::string& name, const std::string& value) {
  return (name == "NDEBUG" || name.starts_with('_') || name.starts_with("CUDA_")) &&
         is_identifier(name) && std::ranges::all_of(value, is_word_character);
}

bool has_ir(Product product) { return product <= Product::ir_and_ptx; }

std::vector<std::string> nvcc_arguments(Workspace& workspace, Product product) {
  const Options& options = workspace.options;
  const std::string architecture = workspace.architecture.name();
  std::vector<std::string> arguments = {workspace.toolkit.nvcc(), "-c"};
  const auto add = [&](const std::vector<std::string>& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
  };
  const std::string from = concat("arch=compute_", architecture, ",code=");
  if (product == Product::ir) {
    add({"-rdc=true", "-fatbin", "-gencode", concat(from, "lto_", architecture),
         "-Xfatbin=--compress-all", "--compress-mode=size"});
  } else if (product == Product::ir_and_ptx) {
    add({"-rdc=true", "-fatbin", "-gencode",
         concat(from, "[lto_", architecture, ",compute_", architecture, ']'), "--no-compress"});
  } else if (product == Product::whole_cubin) {
    add({"-cubin", "-arch=compute_" + architecture});
    for (const std::string& flag : options.ptxas_flags) add({"-Xptxas", flag});
    if (options.opt && !workspace.debug()) add({concat("-Xptxas=-O", *options.opt)});
  } else {
    if (product == Product::ptx) add({"-rdc=true"});
    add({"-ptx", "-arch=compute_" + architecture});
  }
  if (product >= Product::whole_ptx && options.max_registers)
    add({concat("-maxrregcount=", *options.max_registers)});
  if (!workspace.settings.host_compiler.empty())
    add({"-ccbin=" + workspace.settings.host_compiler});
  add({concat("-std=c++", *options.standard), "-Wno-deprecated-gpu-targets",
       concat("-frandom-seed=", checksum(workspace.unit.name) % INT32_MAX)});
  add(options.nvcc_flags);
  if (*options.intrinsics) add({"--use_fast_math"});
  add(options.math().compiler_flags());
  if (workspace.debug()) {
    add({"-G"});
    if (*options.opt > 0) add({"-dopt=on"});
  } else if (options.opt && !has_ir(product)) {
    add({concat("-Xcicc=-O", *options.opt)});
  }
  if (options.lineinfo == true && !workspace.debug()) add({"-lineinfo"});
  for (const auto& [name, value] : options.defines) {
    if (belongs_on_command_line(name, value)) add({concat("-D", name, '=', value)});
  }
  add({"-Iheaders"});
  for (const fs::path& folder : workspace.include_dirs()) add({"-I" + workspace.staged(folder)});
  // __FILE__ then gives a source's own name, without the staging folder.
  for (size_t i = 0; i < workspace.staged_count(); ++i) {
    add({concat("-Xcompiler=-fmacro-prefix-map=staged", i, "/=,-fmacro-prefix-map=./staged", i,
                "/=")});
  }
  return arguments;
}

/// nvcc's output depends on its source file's real path and on PWD, and ccache caches -fatbin only
/// beside -c. This form is the same in every checkout, but spoils line tables.
Command nvcc_command(Workspace& workspace, Product product, const std::vector<std::string>& outputs,
                     bool launched) {
  Command command{launched ? workspace.settings.launcher : std::vector<std::string>(),
                  workspace.folder,
                  {"TMPDIR=."}};
  for (const auto& list : {nvcc_arguments(workspace, product), outputs}) {
    command.arguments.insert(command.arguments.end(), list.begin(), list.end());
  }
  if (workspace.has_line_tables()) {
    command.arguments.emplace_back("unit.cu");
    command.environment.push_back("PWD=" + workspace.folder.string());
  } else {
    command.arguments.insert(command.arguments.end(),
                             {"-x", "cu", "/dev/null", "--pre-include=unit.cu"});
    command.environment.emplace_back("PWD=/proc/self/cwd");
  }
  return command;
}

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

[[noreturn]] void refuse(Workspace& workspace, const UnitSource& source, const std::string& output,
                         std::string_view hint = "") {
  const Text origin = origin_of(output, workspace, source);
  workspace.fail(origin.at,
                 concat(origin.value, " for sm_", workspace.architecture.name(), ": ",
                        workspace.unstaged(explain_mismatch(first_error(output))), hint),
                 workspace.unstaged(output));
}

/// Runs nvcc, and gives the listing's text too. A compiler cache keeps no such file, but it keeps
/// standard output, so under a launcher the file is a link to that.
Outcome run_for_listing(Workspace& workspace, Product product, std::vector<std::string> outputs,
                        std::string& text) {
  const fs::path kept = workspace.folder / "kept";
  const std::string stem = workspace.has_line_tables() ? "unit" : "null";
  const std::string name = stem + ".cudafe1.gpu";
  if (has_ir(product) || workspace.settings.launcher.empty())
    outputs.insert(outputs.end(), {"--keep", "--keep-dir=kept"});
  if (!has_ir(product)) {
    outputs.push_back(concat("-Xcicc=--gen_device_file_name,kept/", name,
                             ",--gen_c_file_name,kept/host.c,--stub_file_name,kept/stub.c"));
  }
  const auto attempt = [&](bool launched) {
    fs::create_directories(kept);
    Command command = nvcc_command(workspace, product, outputs, launched);
    if (launched) {
      fs::create_symlink("/dev/stdout", kept / name);
      command.output_file = kept / "output";
    }
    Outcome outcome = run(command);
    const fs::path file = launched ? command.output_file : kept / name;
    text = fs::exists(file) ? read_file(file) : "";
    const fs::path preprocessed = kept / (stem + ".cpp1.ii");
    if (outcome.succeeded && !workspace.has_read_cpp && fs::exists(preprocessed))
      read_line_markers(workspace, read_file(preprocessed));
    fs::remove_all(kept);
    return outcome;
  };
  if (!workspace.settings.launcher.empty()) {
    // nvcc refuses to write into a pipe, and a launcher need not pass the output on.
    Outcome outcome = attempt(true);
    if (outcome.succeeded ? is_listing(text) : !contains(outcome.output, name)) return outcome;
  }
  return attempt(false);
}

Listing listing_of(const Workspace& workspace, std::string text) {
  if (!is_listing(text)) {
    workspace.fail(workspace.unit.title.at,
                   concat("nvcc wrote no listing of the device code of ",
                          workspace.unit.title.value, ", so it cannot be checked"));
  }
  const std::string unit_source = fs::weakly_canonical(workspace.folder / "unit.cu");
  return read_listing(std::move(text), [&](std::string_view name) {
    std::error_code ignored;
    const std::string path = fs::weakly_canonical(workspace.folder / name, ignored);
    return SourceFile{path, workspace.is_own(path), path == unit_source};
  });
}

/// An older ccache does not restore nvcc's depfile.
Outcome write_depfile(Workspace& workspace, Product product) {
  Command command = nvcc_command(workspace, product, {"-M", "-MF", "unit.d"}, false);
  std::erase_if(command.arguments, [](const auto& each) {
    return each == "-c" || each == "-ptx" || each == "-fatbin";
  });
  return run(command);
}

}  // namespace

std::map<std::string, std::string> defines_in_source(const Options& options) {
  auto defines = options.defines;
  std::erase_if(defines,
                [](const auto& each) { return belongs_on_command_line(each.first, each.second); });
  return defines;
}

std::vector<Include> includes_for(Workspace& workspace, const std::vector<Text>& sources) {
  std::vector<Include> includes;
  for (const Text& source : sources) {
    const fs::path path = workspace.find_source(source);
    includes.push_back(
        {concat(workspace.staged(path.parent_path()), '/', path.filename().string()), source.at});
  }
  return includes;
}

std::string compile_unit(Workspace& workspace, const UnitSource& source, Product product,
                         std::optional<Listing>* listing) {
  write_file(workspace.folder / "unit.cu", source.text);
  const std::string output = has_ir(product) ? "unit.fatbin" : "unit.ptx";
  const fs::path depfile = workspace.folder / "unit.d";
  // Each product sees the same headers, so only the first lists them.
  const bool first = !workspace.has_read_cpp;
  std::vector<std::string> outputs = {"-o", output};
  if (first && !workspace.settings.launcher.empty())
    outputs.insert(outputs.end(), {"-MD", "-MF", "unit.d"});
  std::string text;
  Outcome outcome = listing != nullptr ? run_for_listing(workspace, product, outputs, text)
                                       : run(nvcc_command(workspace, product, outputs, true));
  if (outcome.succeeded && !workspace.has_read_cpp && !fs::exists(depfile))
    outcome = write_depfile(workspace, product);
  if (!outcome.succeeded) {
    refuse(workspace, source, outcome.output,
           workspace.unit.slots.empty()
               ? ""
               : ". A `native` prelink compiles the sources of a kernel and its slots as one file");
  }
  if (listing != nullptr) *listing = listing_of(workspace, std::move(text));
  if (!workspace.has_read_cpp) read_depfile(workspace, read_file(depfile));
  if (first) workspace.warnings += workspace.unstaged(outcome.output);
  const fs::path path = workspace.folder / output;
  return has_ir(product) ? read_whole_code(path) : read_file(path);
}

std::string compile_plain(Workspace& workspace, const UnitSource& source, Architecture target) {
  write_file(workspace.folder / "unit.cu", source.text);
  const Outcome outcome = run(nvcc_command(
      workspace, Product::whole_cubin, {"-code=sm_" + target.name(), "-o", "unit.cubin"}, false));
  if (!outcome.succeeded) refuse(workspace, source, outcome.output);
  return read_whole_code(workspace.folder / "unit.cubin");
}

Outcome try_compiling_ir(Workspace& workspace, const std::string& text) {
  write_file(workspace.folder / "unit.cu", text);
  Outcome outcome = run(nvcc_command(workspace, Product::ir, {"-o", "unit.fatbin"}, true));
  if (outcome.succeeded) outcome.output = read_whole_code(workspace.folder / "unit.fatbin");
  return outcome;
}

}  // namespace kernpack::compiler
