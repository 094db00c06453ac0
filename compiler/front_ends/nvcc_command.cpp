#include "front_ends/nvcc_command.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Macros that change the headers that nvcc includes before the unit.
bool belongs_on_command_line(const std::string& name, const std::optional<std::string>& value) {
  if (!value) return true;
  return (name == "NDEBUG" || name.starts_with('_') || name.starts_with("CUDA_")) &&
         is_identifier(name) && std::ranges::all_of(*value, is_word_character);
}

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
    if (belongs_on_command_line(name, value))
      add({value ? concat("-D", name, '=', *value) : "-U" + name});
  }
  add({"-Iheaders"});
  for (const fs::path& folder : workspace.include_dirs())
    add({(workspace.is_system_dir(folder) ? "-isystem=" : "-I") + workspace.staged(folder)});
  // __FILE__ then gives a source's own name, without the staging folder.
  for (size_t i = 0; i < workspace.staged_count(); ++i) {
    add({concat("-Xcompiler=-fmacro-prefix-map=staged", i, "/=,-fmacro-prefix-map=./staged", i,
                "/=")});
  }
  return arguments;
}

/// The name that nvcc is to know a file by. The toolkit's headers find each other by their own.
std::string name_for_nvcc(Workspace& workspace, const fs::path& real, const std::string& given) {
  if (is_toolkit_header(workspace.toolkit, real, given)) return given;
  return concat(workspace.staged(real.parent_path()), '/', real.filename().string());
}

}  // namespace

/// nvcc's output depends on its source file's real path and on PWD, and ccache caches -fatbin only
/// beside -c. This form is the same in every checkout, but spoils line tables.
Command nvcc_command(Workspace& workspace, Product product, const List& outputs, bool launched) {
  Command command{launched ? workspace.settings.launcher : std::vector<std::string>(),
                  workspace.folder, no_flags_from_the_environment};
  // sccache runs nvcc's parts in folders of its own.
  if (!launched || !is_sccache(workspace.settings.launcher))
    command.environment.emplace_back("TMPDIR=.");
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

Command preprocessor_command(Workspace& workspace, const List& outputs) {
  const Product product =
      workspace.unit.forms == std::vector{Form::native} ? Product::whole_ptx : Product::ptx;
  Command command = nvcc_command(workspace, product, outputs, false);
  std::erase_if(command.arguments, [](const auto& each) { return each == "-c" || each == "-ptx"; });
  return command;
}

bool char_is_unsigned(Workspace& workspace) {
  const Outcome planned = run(preprocessor_command(workspace, {"-ptx", "--dryrun"}));
  if (!planned.succeeded)
    workspace.fail(workspace.unit.title.at, "nvcc cannot list its steps", planned.output);
  return contains(planned.output, "--unsigned_chars");
}

bool is_toolkit_header(const Toolkit& toolkit, const fs::path& real, const std::string& given) {
  return std::ranges::any_of(toolkit.include_dirs(),
                             [&](const fs::path& folder) { return real == folder / given; });
}

Preamble preamble_of(Workspace& workspace, const std::vector<Text>& sources) {
  Preamble preamble;
  for (const auto& [name, value] : workspace.options.defines) {
    if (!belongs_on_command_line(name, value))
      preamble.text += concat("#define ", name, ' ', *value, '\n');
  }
  for (const std::string& name : workspace.options.pre_includes) {
    // What is not found may be the host compiler's.
    const fs::path path = workspace.look_for(name);
    preamble.text +=
        concat("#include \"", path.empty() ? name : name_for_nvcc(workspace, path, name), "\"\n");
  }
  for (const Text& source : sources) {
    preamble.includes.push_back(
        {name_for_nvcc(workspace, workspace.find_source(source), source.value), source.at});
  }
  return preamble;
}

}  // namespace kernpack::compiler
