#include "front_ends/ir_sources.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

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
    if (unit.kind != UnitKind::slot) continue;
    everything |= variant.impl.value.empty();
    if (variant.impl.value.empty()) continue;
    roots.emplace("--function", concat(variant.impl.value, '=', foreign_symbol(unit, variant)));
  }
  std::vector<std::string> arguments;
  for (const auto& [flag, name] : roots) arguments.insert(arguments.end(), {flag, name});
  if (everything) arguments.emplace_back("--export-all");
  return arguments;
}

Command ir_command(Workspace& workspace, const std::vector<Text>& sources) {
  const UnitSpec& unit = workspace.unit;
  const Options& options = workspace.options;
  fs::path tool = fs::path(workspace.settings.program).parent_path() / "kernpack-ir";
  if (!fs::exists(tool)) tool = find_program("kernpack-ir");
  if (tool.empty()) {
    workspace.fail(sources[0].at,
                   concat("'", sources[0].value,
                          "' needs kernpack-ir, and this kernpack was built without it. ",
                          "Install LLVM 19 or later with its headers (Debian: llvm-22-dev; conda: "
                          "llvmdev), and rebuild kernpack"));
  }
  workspace.dependencies.insert(tool);
  const fs::path nvvm = workspace.toolkit.library("libnvvm.so.4");
  if (nvvm.empty()) workspace.fail(sources[0].at, "IR needs libNVVM, which is not beside nvcc");
  const auto bit = [](std::optional<bool> on) { return *on ? "1" : "0"; };
  Command command{{tool,
                   "--arch",
                   workspace.architecture.name(),
                   "--nvvm",
                   nvvm,
                   "--libdevice",
                   workspace.toolkit.library("libdevice.10.bc"),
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
                  {"TMPDIR=" + workspace.folder.string()}};
  const auto add = [&](const std::vector<std::string>& more) {
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
  };
  if (workspace.builds(Form::lto)) add({"--ltoir", "ir.ltoir"});
  if (workspace.debug()) add({"--debug"});
  if (*options.intrinsics) add({"--fastmath"});
  if (options.lineinfo == true) add({"--lineinfo"});
  if (!workspace.settings.python.empty()) add({"--python", workspace.settings.python});
  const VariantSpec& first = unit.variants[0];
  const Text& signature = first.entries.empty() ? first.signature : first.entries[0].signature;
  if (!signature.value.empty()) add({"--signature", signature.value});
  add(root_arguments(unit));
  for (const Text& source : sources) add({workspace.find_source(source)});
  return command;
}

}  // namespace

std::vector<Compiled> compile_ir(Workspace& workspace, const std::vector<Text>& sources) {
  const Outcome outcome = run(ir_command(workspace, sources));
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
  std::map<std::string, std::string> types;
  for (const auto& [symbol, list] : description["prototypes"].items()) {
    const auto kinds = list.get<std::vector<std::string>>();
    types[symbol] = concat(kinds[0], '(', join(std::span(kinds).subspan(1)), ')');
  }
  std::vector<Compiled> modules;
  for (const std::string& path : description["ptx"].get<std::vector<std::string>>()) {
    modules.push_back({.source = sources[std::min(modules.size(), sources.size() - 1)],
                       .ptx = PtxModule(read_file(workspace.folder / path)),
                       .symbols = description["symbols"].get<std::map<std::string, std::string>>(),
                       .types = types});
  }
  if (workspace.builds(Form::lto)) {
    modules[0].fatbins[Form::lto] =
        workspace.wrap(read_file(workspace.folder / "ir.ltoir"), Form::lto);
  }
  return modules;
}

}  // namespace kernpack::compiler
