// The front ends for LLVM IR and for Numba, which both run kernpack-ir.
#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include "base/system.hpp"
#include "facts/c_tokens.hpp"
#include "front_ends/front_end.hpp"
#include "front_ends/nvcc_command.hpp"
#include "generate/unit_source.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// What the rest of the link takes from the foreign sources, as kernpack-ir's arguments.
std::vector<std::string> root_arguments(const UnitSpec& unit) {
  std::set<std::pair<std::string, std::string>> roots;
  bool everything = !unit.foreign || unit.kind == UnitKind::link;
  for (const VariantSpec& variant : unit.foreign ? unit.variants : std::vector<VariantSpec>()) {
    for (const EntrySpec& entry : variant.entries) roots.emplace("--kernel", entry.code.value);
    for (const Text& global : variant.globals) roots.emplace("--global", global.value);
    for (const FunctionSpec& each : variant.functions) {
      everything |= each.impl.value.empty();
      if (!each.impl.value.empty())
        roots.emplace("--function", concat(each.impl.value, '=', foreign_symbol(unit, each)));
    }
  }
  std::vector<std::string> arguments;
  for (const auto& [flag, name] : roots) arguments.insert(arguments.end(), {flag, name});
  if (everything) arguments.emplace_back("--export-all");
  return arguments;
}

/// kernpack-ir starts Python in another folder. An empty entry is the working folder.
std::string absolute_python_path() {
  const std::string given = environment("PYTHONPATH");
  std::istringstream entries(given.empty() ? "" : given + ':');
  List folders;
  for (std::string entry; std::getline(entries, entry, ':');)
    folders.push_back(fs::current_path() / entry);
  return "PYTHONPATH=" + join(folders, ":");
}

/// Numba reads plain `char` as signed, so it is told where nvcc does not.
std::string with_signs_of_chars(Workspace& workspace, const std::string& signature) {
  std::string text;
  const auto tokens = c_tokens_of(signature);
  const char* copied = signature.data();
  for (size_t i = 0; i < tokens.size(); ++i) {
    const auto has_sign = [&](size_t at) {
      return at < tokens.size() && (tokens[at] == "signed" || tokens[at] == "unsigned");
    };
    if (tokens[i] != "char" || has_sign(i - 1) || has_sign(i + 1)) continue;
    text.append(copied, tokens[i].begin()).append("unsigned ");
    copied = tokens[i].begin();
  }
  return text.empty() || !char_is_unsigned(workspace) ? signature : text + copied;
}

Command ir_command(Workspace& workspace, const std::vector<Text>& sources,
                   const List& own_arguments) {
  const UnitSpec& unit = workspace.unit;
  const Options& options = workspace.options;
  fs::path tool = fs::path(workspace.settings.program).parent_path() / "kernpack-ir";
  if (!fs::exists(tool)) tool = find_program("kernpack-ir");
  if (tool.empty()) {
    workspace.fail(
        sources[0].at,
        concat("'", sources[0].value,
               "' needs kernpack-ir, and this kernpack was built without it. ",
               "Install LLVM 19 or later with its headers (Debian: llvm-22-dev; conda: "
               "llvmdev), build kernpack from source, and put its kernpack-ir on the PATH"));
  }
  workspace.dependencies.insert(tool);
  const fs::path nvvm = workspace.toolkit.library("libnvvm.so.4");
  const fs::path libdevice = workspace.toolkit.library("libdevice.10.bc");
  if (nvvm.empty() || libdevice.empty()) {
    workspace.fail(sources[0].at,
                   "IR needs libNVVM and libdevice. Install them beside nvcc (conda: cuda-nvvm; "
                   "pip: nvidia-nvvm)");
  }
  const auto bit = [](std::optional<bool> on) { return *on ? "1" : "0"; };
  Command command{{tool,
                   "--arch",
                   workspace.architecture.name(),
                   "--nvvm",
                   nvvm,
                   "--libdevice",
                   libdevice,
                   "--ptx",
                   "ir.ptx",
                   "--describe",
                   "ir.json",
                   "--dump",
                   "prepared.ll",
                   "--depfile",
                   "ir.d",
                   "--ftz",
                   bit(options.ftz),
                   "--prec-div",
                   bit(options.prec_div),
                   "--prec-sqrt",
                   bit(options.prec_sqrt),
                   "--fma",
                   bit(options.fma),
                   "--opt",
                   concat(options.opt.value_or(3))},
                  workspace.folder,
                  {"TMPDIR=" + workspace.folder.string(), absolute_python_path()}};
  const auto add = [&](const std::vector<std::string>& more) {
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
  };
  if (workspace.builds(Form::lto)) add({"--ltoir", "ir.ltoir"});
  if (workspace.debug()) add({"--debug"});
  if (*options.intrinsics) add({"--fastmath"});
  if (options.lineinfo == true) add({"--lineinfo"});
  add(own_arguments);
  add(root_arguments(unit));
  for (const Text& source : sources) add({workspace.find_source(source)});
  return command;
}

/// kernpack-ir gives the result and then each parameter as a letter and a size.
Prototype read_ir_prototype(const std::vector<std::string>& list) {
  std::vector<ValueType> types;
  types.reserve(list.size());
  for (const std::string_view type : list) {
    types.push_back({static_cast<ValueType::Kind>(type.at(0)),
                     parse_number<std::uint32_t>(type.substr(1)).value_or(0)});
  }
  return {types.at(0), {types.begin() + 1, types.end()}};
}

std::vector<Compiled> run_kernpack_ir(const Job& job, const List& own_arguments) {
  Workspace& workspace = job.workspace;
  const std::vector<Text>& sources = job.sources;
  const Outcome outcome = run(ir_command(workspace, sources, own_arguments));
  if (!outcome.succeeded) {
    workspace.fail(sources[0].at,
                   concat(workspace.unit.title.value, " for sm_", workspace.architecture.name(),
                          ": '", sources[0].value, "': ", first_error(outcome.output)),
                   outcome.output);
  }
  workspace.warnings += outcome.output;
  const std::string depfile = read_file(workspace.folder / "ir.d");
  for (const std::string_view path : split(depfile, '\n')) workspace.dependencies.emplace(path);
  if (const std::string& dump = workspace.settings.dump_dir; !dump.empty()) {
    make_folders(dump, false);
    write_file(concat(dump, '/', workspace.unit.name, "-sm_", workspace.architecture.name(), ".ll"),
               read_file(workspace.folder / "prepared.ll"));
  }

  const auto description = nlohmann::json::parse(read_file(workspace.folder / "ir.json"));
  std::map<std::string, Prototype> types;
  for (const auto& [symbol, list] : description["prototypes"].items())
    types[symbol] = read_ir_prototype(list);
  std::vector<Compiled> modules;
  for (const std::string& path : description["ptx"].get<std::vector<std::string>>()) {
    modules.push_back({.source = sources[std::min(modules.size(), sources.size() - 1)],
                       .ptx = PtxModule(read_file(workspace.folder / path)),
                       .symbols = description["symbols"].get<std::map<std::string, std::string>>(),
                       .types = types});
  }
  if (workspace.builds(Form::lto)) {
    modules[0].images[Form::lto] = workspace.wrap_ir(read_file(workspace.folder / "ir.ltoir"));
  }
  return modules;
}

}  // namespace

std::vector<Compiled> compile_ir(const Job& job) { return run_kernpack_ir(job, {}); }

std::vector<Compiled> compile_numba(const Job& job) {
  const VariantSpec& only = job.workspace.unit.variants[0];
  const Text signature = !only.entries.empty()     ? only.entries[0].signature
                         : !only.functions.empty() ? only.functions[0].signature
                                                   : Text();
  List arguments;
  if (!signature.value.empty())
    arguments = {"--signature", with_signs_of_chars(job.workspace, signature.value)};
  if (const std::string& python = job.workspace.settings.python; !python.empty())
    arguments.insert(arguments.end(), {"--python", python});
  return run_kernpack_ir(job, arguments);
}

}  // namespace kernpack::compiler
