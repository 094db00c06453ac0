// IR and Python go through kernpack-ir; ready-made files are checked and wrapped.
#include <algorithm>

#include <nlohmann/json.hpp>

#include <kernpack/error.hpp>
#include <kernpack/linker.hpp>

#include "build/compiled.hpp"
#include "build/nvcc.hpp"
#include "code/fatbin.hpp"
#include "code/glue.hpp"
#include "manifest/manifest.hpp"

namespace kernpack::compiler {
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
  fs::path tool = fs::path(program_path()).parent_path() / "kernpack-ir";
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
                   bit(options.math.ftz),
                   "--prec-div",
                   bit(options.math.prec_div),
                   "--prec-sqrt",
                   bit(options.math.prec_sqrt),
                   "--fma",
                   bit(options.math.fma),
                   "--opt",
                   concat(options.opt.value_or(3))},
                  workspace.folder};
  const auto add = [&](const std::vector<std::string>& more) {
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
  };
  if (workspace.builds(Form::lto)) add({"--ltoir", "ir.ltoir"});
  if (workspace.debug()) add({"--debug"});
  if (std::ranges::count(options.nvcc_flags, "--use_fast_math") > 0) add({"--fastmath"});
  if (options.lineinfo == true) add({"--lineinfo"});
  if (!workspace.settings.python.empty()) add({"--python", workspace.settings.python});
  const VariantSpec& first = unit.variants[0];
  const Text& signature = first.entries.empty() ? first.signature : first.entries[0].signature;
  if (!signature.value.empty()) add({"--signature", signature.value});
  add(root_arguments(unit));
  for (const Text& source : sources) add({workspace.find_source(source)});
  return command;
}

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
  if (const std::string dump = environment("KERNPACK_DUMP"); !dump.empty()) {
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

void require_fit(Architecture code, Form form, Architecture target) {
  if (fits(code, form, target)) return;
  throw Error(ErrorCode::invalid_argument, concat("it is built for sm_", code.name()));
}

void read_ready_made(Workspace& workspace, Compiled& code, const std::string& bytes) {
  const Architecture target = workspace.architecture;
  const std::string_view ending = ending_of(code.source.value);
  if (bytes.empty()) throw Error(ErrorCode::invalid_argument, "it is empty");
  if (ending == ".ptx") {
    require_fit(code.ptx.emplace(bytes).architecture(), Form::ptx, target);
  } else if (ending == ".ltoir") {
    code.fatbins[Form::lto] = workspace.wrap(bytes, Form::lto);
  } else if (ending == ".cubin") {
    require_fit({code.cubin.emplace(read_cubin(bytes)).capability.number()}, Form::cubin, target);
    code.fatbins[Form::cubin] = workspace.wrap(bytes, Form::cubin, !code.cubin->relocatable);
  } else {
    const auto entries = read_fatbin(bytes);
    for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
      const auto entry = best_entry(entries, form, target);
      if (entry) code.fatbins[form] = entry->as_fatbin();
      if (entry && form == Form::cubin && !entry->code.empty())
        code.cubin = read_cubin(entry->code);
    }
    if (code.fatbins.empty()) {
      const auto name = [](const FatbinEntry& each) {
        return concat("sm_", each.architecture.name(), ' ', name_of(each.form));
      };
      throw Error(ErrorCode::invalid_argument, "it holds only " + join(entries, ", ", name));
    }
  }
  if (!code.fatbins.contains(Form::lto)) return;
  // LTO drops a function that nothing calls, so a probe calls for those that the slot needs.
  std::set<std::string> functions;
  for (const VariantSpec& variant : workspace.unit.variants) {
    if (workspace.unit.foreign && is_identifier(variant.impl.value))
      functions.insert(variant.impl.value);
  }
  std::vector<std::string> inputs = {code.fatbins[Form::lto]};
  if (!functions.empty())
    inputs.push_back(
        compile_snippet(workspace, probe_source({functions.begin(), functions.end()})));
  code.view = view_of_ir(workspace, inputs);
}

}  // namespace

PtxModule view_of_ir(const Workspace& workspace, const std::vector<std::string>& fatbins,
                     const std::vector<std::string>& kernels) {
  const Architecture architecture = workspace.architecture;
  LinkOptions options{.architecture = link_target(architecture, architecture.capability()),
                      .no_cache = true};
  if (kernels.empty()) {
    options.opt = 0;
  } else {
    options.kernels_used = kernels;
    options.variables_used = {std::string(error_record_symbol)};
  }
  const NvidiaLibrary library = workspace.toolkit.nvjitlink();
  Linker linker(options, &library);
  for (const std::string& fatbin : fatbins)
    linker.add(InputKind::fatbin, fatbin,
               workspace.unit.name + concat('.', &fatbin - fatbins.data()));
  return PtxModule(linker.ptx());
}

std::vector<Compiled> compile_foreign_sources(Workspace& workspace) {
  std::vector<Text> ir_sources;
  for (const Text& source : workspace.unit.sources) {
    const auto kind = source_kind(source.value);
    if (kind == SourceKind::ir || kind == SourceKind::python) ir_sources.push_back(source);
  }
  std::vector<Compiled> compiled;
  if (!ir_sources.empty()) compiled = compile_ir(workspace, ir_sources);
  for (const Text& source : workspace.unit.sources) {
    if (source_kind(source.value) != SourceKind::ready_made) continue;
    const std::string bytes = read_file(workspace.find_source(source));
    try {
      read_ready_made(workspace,
                      compiled.emplace_back(Compiled{.source = source, .ready_made = true}), bytes);
    } catch (const Error& error) {
      const bool misfit = contains(error.cause(), "sm_");
      workspace.fail(source.at,
                     concat("cannot use '", source.value, "' for sm_",
                            workspace.architecture.name(), ": ", error.cause(),
                            misfit ? ". Narrow `architectures`, or choose files with `cases`" : ""),
                     error.log());
    }
  }
  return compiled;
}

}  // namespace kernpack::compiler
