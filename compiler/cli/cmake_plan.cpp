// The steps that run while CMake configures, and that tell it of a manifest.
#include <algorithm>
#include <set>

#include "cli/cmake_text.hpp"
#include "cli/outputs.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "generate/header.hpp"
#include "pack/index.hpp"
#include "pack/package_writer.hpp"
#include "pipeline/build.hpp"
#include "pipeline/steps.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// The project's flags may name files that are still to be generated. If they cannot be read now,
/// the unit steps will say why.
BuildSettings flags_so_far(const std::string& path) {
  try {
    return read_build_settings(path);
  } catch (const std::runtime_error&) {
    return {};
  }
}

/// PyTorch's list also has names, and architectures that only other toolkits know.
List architectures_for_torch(const std::string& list, const Platform& platform) {
  List known;
  for (const std::string& item : architecture_items(list)) {
    try {
      resolve_architecture(item, platform);
      known.push_back(item.ends_with("+PTX") ? item : item + "-real");
    } catch (const Error& error) {
      print_diagnostics(concat("kernpack: warning: '", item,
                               "' of TORCH_CUDA_ARCH_LIST is left out: ", error.cause(), '\n'));
    }
  }
  return known;
}

void write_units(const Plan& plan, const std::string& folder) {
  std::set<std::string> names;
  for (const UnitSpec& unit : plan.units) {
    // A step depends on the digest alone, so that lines may move in the manifest.
    write_if_changed(folder + unit.name + ".unit", encode_unit(unit));
    write_if_changed(folder + unit.name + ".digest", unit_digest(unit));
    names.insert(unit.name);
  }
  for (const std::string& name : folder_entries(folder)) {
    if (!names.contains(name.substr(0, name.rfind('.')))) remove_file(folder + name);
  }
}

/// The folders that the manifest leads the build to.
std::set<std::string> folders_named(const Plan& plan, const fs::path& home) {
  std::set<std::string> folders;
  for (const UnitSpec& unit : plan.units) {
    for (const fs::path& each : unit.source_folders(home)) folders.insert(each);
    for (const auto* sources : {&unit.shared_sources, &unit.sources}) {
      for (const Text& source : *sources) folders.insert((home / source.value).parent_path());
    }
  }
  return folders;
}

/// A call of _kernpack_describe_source for each C++ source, with the flags of its first unit.
std::string editor_calls(const Plan& plan, const fs::path& home, const List& further_folders) {
  std::string calls;
  std::set<std::string> seen;
  for (const UnitSpec& unit : plan.units) {
    std::vector<fs::path> folders = unit.source_folders(home);
    List flags = {concat("-std=c++", unit.options.standard.value_or(0))};
    if (!unit.options.standard) flags.clear();
    for (const fs::path& each : std::span(folders).subspan(1))
      flags.push_back("-I" + each.lexically_normal().string());
    for (const auto& [name, value] : unit.options.defines)
      flags.push_back(value ? concat("-D", name, '=', *value) : "-U" + name);
    folders.insert(folders.end(), further_folders.begin(), further_folders.end());
    List names = unit.options.pre_includes;
    const size_t first_source = names.size();
    for (const auto* sources : {&unit.shared_sources, &unit.sources}) {
      for (const Text& source : *sources) {
        if (language_of(source.value) == Language::cuda) names.push_back(source.value);
      }
    }
    // A list of CMake's cannot hold these as they are.
    const auto is_awkward = [](const std::string& text) {
      return contains(text, "$<") || text.find_first_of(";[]") != std::string::npos;
    };
    for (size_t i = 0; i < names.size(); ++i) {
      const auto folder = std::ranges::find_if(
          folders, [&](const fs::path& each) { return file_status(each / names[i]).has_value(); });
      const std::string path =
          folder == folders.end() ? names[i] : (*folder / names[i]).lexically_normal().string();
      if (is_awkward(path)) continue;
      std::erase_if(flags, is_awkward);
      if (i >= first_source && folder != folders.end() && seen.insert(path).second) {
        calls += concat("_kernpack_describe_source(", cmake_argument(path), ' ',
                        cmake_argument(join(flags, ";")), ")\n");
      }
      flags.insert(flags.end(), {"-include", path});
    }
  }
  return calls;
}

}  // namespace

void name_step(const Arguments& arguments) {
  Diagnostics diagnostics = Diagnostics::of_file(arguments.file);
  const Manifest manifest = read_manifest(diagnostics);
  diagnostics.throw_if_errors();
  const bool local_headers = std::ranges::any_of(manifest.host_includes, [&](const Text& header) {
    return fs::exists(fs::absolute(arguments.file).parent_path() / header.value);
  });
  // CMake wants the library's header to be there before the plan has filled it.
  const std::string header = header_path(arguments.header, manifest.package.value);
  if (!fs::exists(header)) write_output(header, "");
  write_if_changed(arguments.output,
                   cmake_setting("package", {manifest.package.value}) +
                       cmake_setting("headers_beside_manifest", {local_headers ? "ON" : "OFF"}));
}

void plan_step(const Arguments& arguments) {
  const Toolkit toolkit(arguments.nvcc);
  Diagnostics diagnostics = Diagnostics::of_file(arguments.file);
  PlanSettings settings = plan_settings(arguments, &toolkit, flags_so_far(arguments.settings));
  if (settings.default_architectures.empty())
    settings.default_architectures =
        architectures_for_torch(arguments.torch_architectures, settings.platform);
  const Plan plan = plan_package(diagnostics, settings);
  print_diagnostics(diagnostics.render());

  const std::string& package = plan.manifest->package.value;
  const std::string folder = concat(arguments.folder, '/', package);
  const fs::path home = fs::absolute(arguments.file).parent_path();
  write_units(plan, folder + "/units/");
  write_if_changed(folder + "/manifest.digest", plan.manifest->digest.name());
  write_if_changed(folder + "/files.txt", join(diagnostics.paths(), "\n"));
  write_if_changed(folder + "/folders.txt", join(folders_named(plan, home), "\n"));
  if (arguments.for_editors)
    write_if_changed(folder + "/editor.cmake", editor_calls(plan, home, arguments.include_dirs));
  const std::string index = serialise(make_index(plan));
  write_if_changed(
      header_path(arguments.header, package),
      generate_header(*flatbuffers::GetRoot<format::Index>(index.data()), TypesPlace::apart));

  List steps;
  for (const Step& step : steps_of(plan)) steps.push_back(step.name());
  List architectures;
  for (const Architecture each : plan.architectures)
    architectures.push_back(each.name() + plan.native_code.at(each.name()).suffix());
  write_if_changed(
      arguments.output,
      concat(cmake_setting("architectures", architectures),
             cmake_setting("takes_defaults", {plan.takes_default_architectures ? "ON" : "OFF"}),
             cmake_setting("steps", steps), cmake_setting("files", diagnostics.paths())));
}

}  // namespace kernpack::compiler
