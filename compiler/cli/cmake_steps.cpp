// The steps that add_cuda_jit_kernels and import_cuda_jit_kernels run. They are no public
// interface.
#include "base/hash.hpp"
#include "cli/cmake_text.hpp"
#include "cli/outputs.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "front_ends/snippets.hpp"
#include "generate/accessor.hpp"
#include "generate/header.hpp"
#include "pipeline/build.hpp"
#include "step/ir_view.hpp"
#include "step/unit_builder.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Past this, 32-bit offsets within the user's binary are at risk.
constexpr std::uint64_t max_embedded_bytes = 1536ULL << 20U;

/// CMake has planned the steps before it knew all that reaches the library.
void warn_of_late_architectures(const Arguments& arguments, const PlanSettings& settings) {
  std::vector<Architecture> built;
  built.reserve(arguments.architectures.size());
  for (const std::string& item : arguments.architectures)
    built.push_back(resolve_architecture(item, settings.platform).at(0));
  for (const std::string& item : architecture_items(join(settings.default_architectures))) {
    if (!is_digit(item[0]) ||
        std::ranges::count(built, resolve_architecture(item, settings.platform).at(0)) > 0)
      continue;
    print_diagnostics(concat("kernpack: warning: '", arguments.file, "' is built for ",
                             list_architectures(built), ", and not for ", item,
                             ". Architectures count only if CMAKE_CUDA_FLAGS or the library's own "
                             "properties have them at the end of its "
                             "directory. Name them under ARCHITECTURES.\n"));
  }
}

/// The source that gives the generated header its package.
std::string accessor_text(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  if (arguments.external) {
    return generate_locator(file.index(), concat(file.name(), ".kernpack"),
                            arguments.search_folders);
  }
  if (const std::uint64_t size = fs::file_size(arguments.file); size > max_embedded_bytes) {
    throw Failure(concat("kernpack: error: package '", file.name(), "' has ", counted(size, "byte"),
                         ", which is too near the 2 GiB that a binary can hold. Use EXTERNAL.\n"));
  }
  return generate_embedding(file.index(), fs::absolute(arguments.file),
                            checksum(read_file(arguments.file)));
}

}  // namespace

void unit_step(const Arguments& arguments) {
  remove_file(arguments.output);
  const BuildSettings settings = read_build_settings(arguments.settings);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler, settings.launcher);
  const UnitSpec unit = decode_unit(read_file(arguments.unit));
  const std::string list = read_file(arguments.file);
  const auto files = split(list, '\n');
  Diagnostics diagnostics = Diagnostics::of_files({files.begin(), files.end()});
  const std::string target = replace_all(arguments.architectures.at(0), ".", "-");
  Workspace workspace(unit, Architecture::parse(target.substr(0, target.find('-'))), settings,
                      toolkit, fs::absolute(arguments.output + ".work"), diagnostics);
  workspace.native_code = native_code_of(target, true);
  const std::string built = encode_built(build_unit(workspace));
  print_diagnostics(workspace.warnings + diagnostics.render());
  workspace.dependencies.insert(toolkit.nvcc());
  write_output(arguments.depfile, depfile_text(arguments.output, workspace.dependencies,
                                               workspace.folder / "inputs", arguments.folder));
  write_output(arguments.output, built);
  // Links into the source tree would send tools that walk the build folder round in circles. Line
  // tables may name them.
  for (const fs::directory_entry& entry : fs::directory_iterator(workspace.folder)) {
    if (entry.is_symlink() && !workspace.has_line_tables()) fs::remove(entry.path());
  }
}

void pack_step(const Arguments& arguments) {
  const BuildSettings settings = read_build_settings(arguments.settings);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler, settings.launcher);
  const PlanSettings planned = plan_settings(arguments, &toolkit, settings);
  if (arguments.takes_defaults) warn_of_late_architectures(arguments, planned);
  const std::string package = finish_build({Diagnostics::of_file(arguments.file),
                                            toolkit,
                                            planned,
                                            settings,
                                            arguments.jobs,
                                            {print_diagnostics}},
                                           arguments.folder);
  if (!arguments.header.empty()) {
    const PackageFile file(package, arguments.output);
    write_if_changed(arguments.header, generate_types_header(file.index()));
  }
  write_output(arguments.output, package);
}

void view_step(const Arguments& arguments) { answer_view(arguments.file); }

void snippets_step(const Arguments& arguments) { answer_snippets(arguments.file); }

void import_step(const Arguments& arguments) {
  if (!arguments.source.empty()) return write_output(arguments.source, accessor_text(arguments));
  const PackageFile file(arguments.file);
  if (!is_identifier(file.name())) throw_inconsistent();
  write_if_changed(header_path(arguments.header, file.name()), generate_header(file.index()));
  write_if_changed(arguments.output, cmake_setting("package", {std::string(file.name())}));
}

}  // namespace kernpack::compiler
