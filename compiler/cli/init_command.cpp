// init: a first manifest for the kernels that a file instantiates.
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "base/system.hpp"
#include "cli/outputs.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "init/draft.hpp"
#include "init/survey.hpp"
#include "init/triton_draft.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

void emit_list(YAML::Emitter& yaml, const std::string& key, const List& values) {
  if (values.empty()) return;
  yaml << key;
  values.size() == 1 ? yaml << values[0] : yaml << YAML::Flow << values;
}

/// The flags of the command line, and not those of the environment, which will hold again.
void emit_options(YAML::Emitter& yaml, const Arguments& arguments, const fs::path& folder) {
  Flags flags = read_flags(arguments.nvcc_flags,
                           [](const std::string& name, size_t) { return read_file(name); });
  Options stated = {.include_dirs = arguments.include_dirs};
  for (const std::string& define : arguments.defines) add_define(define, stated);
  stated.merge(flags.stated);
  if (flags.fast_math) stated.nvcc_flags.emplace_back("--use_fast_math");
  if (stated == Options()) return;
  for (List* paths : {&stated.include_dirs, &stated.system_include_dirs, &stated.pre_includes}) {
    for (std::string& path : *paths) {
      if (fs::path(path).is_relative() && fs::exists(path)) path = fs::relative(path, folder);
    }
  }
  for (const auto& [name, value] : stated.defines) {
    if (!value) stated.nvcc_flags.push_back("-U" + name);
  }
  std::erase_if(stated.defines, [](const auto& each) { return !each.second; });
  yaml << "options" << YAML::BeginMap;
  for_each_option([&]<class T>(const Option<T>& option) {
    const T& value = stated.*option.field;
    if constexpr (std::is_same_v<T, List>) {
      emit_list(yaml, option.key, value);
    } else if constexpr (std::is_same_v<T, Macros>) {
      List macros;
      for (const auto& [name, text] : value) macros.push_back(concat(name, '=', *text));
      emit_list(yaml, option.key, macros);
    } else if (value) {
      yaml << option.key << *value;
    }
  });
  yaml << YAML::EndMap;
}

void emit_axes(YAML::Emitter& yaml, const std::vector<DraftAxis>& axes) {
  if (axes.empty()) return;
  yaml << "axes" << YAML::BeginMap;
  for (const DraftAxis& axis : axes) {
    if (axis.variables.empty()) {
      emit_list(yaml, axis.name, axis.values);
      continue;
    }
    yaml << axis.name << YAML::BeginMap;
    for (size_t row = 0; row < axis.values.size(); ++row) {
      yaml << axis.values[row] << YAML::Flow << YAML::BeginMap;
      for (const auto& [name, texts] : axis.variables) yaml << name << texts[row];
      yaml << YAML::EndMap;
    }
    yaml << YAML::EndMap;
  }
  yaml << YAML::EndMap;
}

void emit_triton(YAML::Emitter& yaml, const DraftTriton& triton) {
  for (const auto& [key, values] :
       {std::pair("constexpr", &triton.constexprs), {"options", &triton.options}}) {
    if (values->empty()) continue;
    yaml << key << YAML::Flow << YAML::BeginMap;
    for (const auto& [name, value] : *values) yaml << name << value;
    yaml << YAML::EndMap;
  }
  const std::string& axis = triton.configurations;
  if (axis.empty()) return;
  yaml << "defaults" << YAML::Flow << YAML::BeginMap << axis << "c0" << YAML::EndMap;
  yaml << YAML::Comment(concat("to tune it, add  call: {grid: ..., choose: ", axis, '}'));
}

void emit_kernel(YAML::Emitter& yaml, const DraftKernel& kernel, const std::string& source) {
  yaml << kernel.name << YAML::BeginMap << "sources" << replace_all(source, "$", "$$");
  if (kernel.triton) yaml << "language" << "triton";
  if (kernel.entry != kernel.name) yaml << "entry" << kernel.entry;
  if (kernel.signature) yaml << "signature" << *kernel.signature;
  if (kernel.triton) emit_triton(yaml, *kernel.triton);
  emit_list(yaml, "globals", {kernel.globals.begin(), kernel.globals.end()});
  if (!kernel.only.empty()) yaml << "only" << YAML::BeginSeq;
  for (const auto& item : kernel.only) {
    yaml << YAML::Flow << YAML::BeginMap;
    for (const auto& [axis, values] : item) emit_list(yaml, axis, values);
    yaml << YAML::EndMap;
  }
  if (!kernel.only.empty()) yaml << YAML::EndSeq;
  yaml << YAML::EndMap;
}

Survey survey_file(const Arguments& arguments, const BuildSettings& settings,
                   const Toolkit& toolkit, Architecture architecture) {
  const Text file{fs::absolute(arguments.file)};
  const UnitSpec unit{
      {.title = {concat("'", arguments.file, "'")}, .sources = {file}, .forms = {Form::ptx}},
      "init"};
  Diagnostics diagnostics(fs::absolute(arguments.output), "");
  const ScratchFolder scratch;
  Workspace workspace(unit, architecture, settings, toolkit, scratch.path() / "unit", diagnostics);
  Survey survey;
  try {
    survey = survey_kernels(workspace);
  } catch (const Failure& failure) {
    // There is no manifest yet to point into.
    const std::string_view text = failure.what();
    const size_t start = text.find("error: ");
    const size_t excerpt = std::min(text.find("\n  | "), text.size() - 1);
    throw Failure(concat("kernpack: ", text.substr(start, text.find('\n', start) - start),
                         text.substr(excerpt)));
  }
  if (survey.instances.empty()) {
    throw Failure(concat("kernpack: error: '", arguments.file,
                         "' instantiates no kernel that can be named. ",
                         "A template counts once something launches or instantiates it.\n"));
  }
  return survey;
}

}  // namespace

void init_command(const Arguments& arguments) {
  if (std::error_code unknown;
      fs::is_directory(arguments.output, unknown) ||
      (fs::is_regular_file(arguments.output, unknown) && !arguments.output.starts_with("/dev/")))
    throw UsageError(
        concat("'", arguments.output, "' is there already; remove it, or choose another name"));
  const bool is_triton = language_of(arguments.file) == Language::python;
  if (!fs::is_regular_file(arguments.file) ||
      (!is_triton && language_of(arguments.file) != Language::cuda))
    throw UsageError(
        concat("there is no ", is_triton ? "Triton" : "CUDA C++", " file '", arguments.file, "'"));
  const BuildSettings settings = build_settings(arguments);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler, settings.launcher);
  const PlanSettings planned = plan_settings(arguments, &toolkit, settings);
  const List architectures = architecture_items(
      join(arguments.architectures.empty() ? settings.architectures : arguments.architectures));
  const std::string usual = is_triton ? "90" : planned.platform.devices[0].name();
  const Architecture architecture =
      resolve_architecture(architectures.empty() ? usual : architectures.back(), planned.platform)
          .back();

  Survey survey = is_triton ? Survey() : survey_file(arguments, settings, toolkit, architecture);
  const Draft draft = is_triton
                          ? draft_of_triton(arguments.file, architecture, settings, survey.remarks)
                          : draft_of(survey.instances);
  const fs::path folder = fs::absolute(arguments.output).parent_path();
  std::string package = identifier_like(fs::path(arguments.output).stem());
  if (package == "kernpack" || package == "std" || package == "main") package += "_kernels";
  YAML::Emitter yaml;
  yaml << YAML::BeginMap << "package" << package;
  emit_list(yaml, "architectures", architectures);
  emit_list(yaml, "forms", arguments.forms);
  emit_list(yaml, "host_includes", survey.host_includes);
  emit_options(yaml, arguments, folder);
  emit_axes(yaml, draft.axes);
  yaml << "kernels" << YAML::BeginMap;
  const fs::path file = fs::absolute(arguments.file);
  for (const DraftKernel& kernel : draft.kernels) {
    emit_kernel(yaml, kernel,
                (fs::relative(file.parent_path(), folder) / file.filename()).lexically_normal());
    if (!kernel.signature)
      survey.remarks.push_back(
          concat("No one signature fits every instance of '", kernel.name, "', so it has none."));
  }
  yaml << YAML::EndMap << YAML::EndMap;

  write_output(arguments.output, concat(yaml.c_str(), '\n'));
  for (const std::string& remark : survey.remarks)
    print_diagnostics(concat("kernpack: note: ", remark, '\n'));
  print_diagnostics(concat(arguments.output, ": ", counted(draft.kernels.size(), "kernel"),
                           is_triton ? "" : ", " + counted(survey.instances.size(), "variant"),
                           '\n'));
}

}  // namespace kernpack::compiler
