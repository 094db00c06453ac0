// The steps that add_cuda_jit_kernels and import_cuda_jit_kernels run. They are no public
// interface.
#include "base/hash.hpp"
#include "cli/outputs.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "front_ends/snippets.hpp"
#include "generate/accessor.hpp"
#include "generate/header.hpp"
#include "pack/index.hpp"
#include "pack/package_writer.hpp"
#include "pipeline/build.hpp"
#include "pipeline/steps.hpp"
#include "step/ir_view.hpp"
#include "step/unit_builder.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// Past this, 32-bit offsets within the user's binary are at risk.
constexpr std::uint64_t max_embedded_bytes = 1536ULL << 20U;

std::string cmake_setting(std::string_view name, const std::vector<std::string>& values) {
  // Every value is an identifier, a number or a unit's name, so none needs escaping.
  return concat("set(kernpack_", name, " \"", join(values, ";"), "\")\n");
}

std::string header_path(const std::string& include_folder, std::string_view package) {
  return concat(include_folder, '/', package, "/kernels.hpp");
}

/// CMake rewrites a depfile for Ninja, and escapes nothing but blanks when it does.
bool survives_cmake(std::string_view path) {
  return std::ranges::all_of(path, [](char c) {
    return is_word_character(c) || static_cast<unsigned char>(c) >= 0x80 ||
           contains(" /.,+-~", std::string_view(&c, 1));
  });
}

/// A file whose path a depfile cannot carry is named through a link in the workspace. CMake makes
/// paths below `build_tree` relative, and knows generated files only by its own spelling of it.
std::string depfile_text(const std::string& target, const Workspace& workspace,
                         const std::string& build_tree) {
  const std::string real_tree = fs::canonical(build_tree).string() + '/';
  std::vector<std::string> paths;
  for (const std::string& path : workspace.dependencies) {
    const bool inside = path.starts_with(real_tree);
    const std::string rest = path.substr(inside ? real_tree.size() : 0);
    if (survives_cmake(rest)) {
      paths.push_back(inside ? concat(build_tree, '/', rest) : path);
    } else {
      fs::create_directories(workspace.folder / "inputs");
      paths.push_back(workspace.folder / "inputs" / concat(paths.size()));
      fs::create_symlink(path, paths.back());
    }
  }
  const auto escaped = [](const std::string& path) {
    return replace_all(replace_all(replace_all(path, "$", "$$"), "#", "\\#"), " ", "\\ ");
  };
  return concat(escaped(target), ": \\\n  ", join(paths, " \\\n  ", escaped), '\n');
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

void plan_step(const Arguments& arguments) {
  const Toolkit toolkit(arguments.nvcc);
  Diagnostics diagnostics = Diagnostics::of_file(arguments.file);
  const Plan plan = plan_package(diagnostics, plan_settings(arguments, &toolkit));
  print_diagnostics(diagnostics.render());
  const std::string& package = plan.manifest->package.value;
  const std::string folder = concat(arguments.folder, '/', package, "/units/");

  std::vector<std::string> steps;
  std::set<std::string> names;
  for (const UnitSpec& unit : plan.units) {
    // A step depends on the digest alone, so that lines may move in the manifest.
    write_if_changed(folder + unit.name + ".unit", encode_unit(unit));
    write_if_changed(folder + unit.name + ".digest", unit_digest(unit));
    names.insert(unit.name);
  }
  for (const Step& step : steps_of(plan)) steps.push_back(step.name());
  write_if_changed(concat(arguments.folder, '/', package, "/manifest.digest"),
                   plan.manifest->digest.name());
  for (const std::string& name : folder_entries(folder)) {
    if (!names.contains(name.substr(0, name.rfind('.')))) remove_file(folder + name);
  }
  const std::string index = serialise(make_index(plan));
  write_if_changed(
      header_path(arguments.header, package),
      generate_header(*flatbuffers::GetRoot<format::Index>(index.data()), TypesPlace::apart));

  std::vector<std::string> architectures;
  architectures.reserve(plan.architectures.size());
  for (const Architecture each : plan.architectures)
    architectures.push_back(each.name() + plan.native_code.at(each.name()).suffix());
  const bool local_headers =
      std::ranges::any_of(plan.manifest->host_includes, [&](const Text& header) {
        return fs::exists(fs::absolute(arguments.file).parent_path() / header.value);
      });
  write_if_changed(
      arguments.output,
      concat(cmake_setting("package", {package}), cmake_setting("architectures", architectures),
             cmake_setting("steps", steps),
             cmake_setting("headers_beside_manifest", {local_headers ? "ON" : "OFF"})));
}

void unit_step(const Arguments& arguments) {
  remove_file(arguments.output);
  const BuildSettings settings = read_build_settings(arguments.settings);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler);
  const UnitSpec unit = decode_unit(read_file(arguments.unit));
  Diagnostics diagnostics = Diagnostics::of_file(arguments.file);
  const std::string target = replace_all(arguments.architectures.at(0), ".", "-");
  Workspace workspace(unit, Architecture::parse(target.substr(0, target.find('-'))), settings,
                      toolkit, fs::absolute(arguments.output + ".work"), diagnostics);
  workspace.native_code = native_code_of(target, true);
  const std::string built = encode_built(build_unit(workspace));
  print_diagnostics(workspace.warnings + diagnostics.render());
  workspace.dependencies.insert(toolkit.nvcc());
  write_output(arguments.depfile, depfile_text(arguments.output, workspace, arguments.folder));
  write_output(arguments.output, built);
  // Links into the source tree would send tools that walk the build folder round in circles. Line
  // tables may name them.
  for (const fs::directory_entry& entry : fs::directory_iterator(workspace.folder)) {
    if (entry.is_symlink() && !workspace.has_line_tables()) fs::remove(entry.path());
  }
}

void pack_step(const Arguments& arguments) {
  const BuildSettings settings = read_build_settings(arguments.settings);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler);
  const std::string package = finish_build({Diagnostics::of_file(arguments.file),
                                            toolkit,
                                            plan_settings(arguments, &toolkit),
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
