#include "init/survey.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "code/slot_source.hpp"
#include "code/symbol_names.hpp"
#include "facts/c_tokens.hpp"
#include "facts/footprint.hpp"
#include "facts/layout.hpp"
#include "front_ends/nvcc.hpp"
#include "manifest/signature.hpp"
#include "step/parameters.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// The text of each of the project's files.
using Sources = std::map<std::string, std::string>;

/// A kernel lists what it only reads, which the host must set, and what no other kernel reaches.
/// The rest is state that kernels share, and listing it would give each a copy.
void add_globals(const std::vector<Footprint>& footprints, std::vector<KernelInstance>& instances) {
  std::map<std::string, std::set<std::string>> users;
  std::set<std::string> written;
  for (size_t i = 0; i < instances.size(); ++i) {
    for (const auto& [key, variable] : footprints[i].variables) {
      users[key].insert(instances[i].name);
      if (variable.use.written || variable.use.escapes) written.insert(key);
    }
  }
  for (size_t i = 0; i < instances.size(); ++i) {
    for (const auto& [key, variable] : footprints[i].variables) {
      const std::string name = replace_all(variable.name, "(anonymous namespace)::", "");
      if (!variable.in_shared_memory && is_namespace(name) &&
          (!written.contains(key) || users[key].size() == 1))
        instances[i].globals.insert(name);
    }
  }
}

/// The symbol of an extern "C" kernel has no types. That of a function which takes its address has.
void add_types(Workspace& workspace, UnitSource source, const std::vector<size_t>& positions,
               std::vector<KernelInstance>& instances) {
  source.text +=
      "template <int, class... List_> __global__ void kernpack_types(void (*)(List_...)) {}\n"
      "template <int At_, class... List_> void kernpack_ask(void (*kernel_)(List_...)) {\n"
      "  kernpack_types<At_><<<1, 1>>>(kernel_);\n}\nvoid kernpack_ask_all() {\n";
  for (const size_t at : positions)
    source.text += concat("  kernpack_ask<", at, ">(", instances[at].name, ");\n");
  source.text += "}\n";
  const PtxModule module(compile_unit(workspace, source, Product::ptx).ptx);
  for (const PtxItem& item : module.items()) {
    const auto answer =
        contains(item.name, "kernpack_types") ? instance_of_symbol(item.name) : std::nullopt;
    if (answer)
      instances.at(std::stoul(answer->arguments.at(0)))
          .types.assign(answer->arguments.begin() + 1, answer->arguments.end());
  }
}

/// The project's files that declare a type or a type's template, by its last name.
std::map<std::string_view, std::string> declared_types(const Sources& sources) {
  std::map<std::string_view, std::string> types;
  for (const auto& [path, text] : sources) {
    const auto tokens = c_tokens_of(text);
    for (size_t i = 0; i + 2 < tokens.size(); ++i) {
      const bool introduces = contains(" struct class union enum ", concat(' ', tokens[i], ' '));
      size_t name = i + 1;
      if (introduces && tokens[i + 2] == "(")
        name = std::ranges::find(std::span(tokens).subspan(i), ")") - std::span(tokens).begin() + 1;
      if (name + 1 >= tokens.size()) break;
      const std::string_view next = tokens[name + 1];
      if (introduces ? next == "{" || next == ":" || next == "final"
                     : tokens[i] == "}" && next == ";")
        types.emplace(tokens[name], path);
    }
  }
  return types;
}

std::string name_on_include_path(const std::string& path, const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    if (path.starts_with(folder.string() + '/')) return fs::path(path).lexically_relative(folder);
  }
  return fs::path(path).lexically_relative(folders.back());
}

void add_host_includes(Workspace& workspace, const Sources& sources, Survey& survey) {
  std::set<std::string> types;
  for (const KernelInstance& instance : survey.instances)
    types.insert(instance.types.begin(), instance.types.end());
  const std::string all = join(types);
  std::set<std::string> headers;
  const std::string includes = includes_for(all);
  for (const std::string_view line : split(includes, '\n')) {
    constexpr std::string_view start = "#include <";
    if (line.starts_with(start))
      headers.emplace(line.substr(start.size(), line.size() - start.size() - 1));
  }
  const auto declared = declared_types(sources);
  std::vector<fs::path> folders = workspace.include_dirs();
  folders.push_back(fs::weakly_canonical(workspace.manifest_folder()));
  std::set<std::string_view> only_in_source;
  for (const std::string_view token : c_tokens_of(all)) {
    const auto file = declared.find(token);
    // The host compiler knows CUDA's vector types only from this header.
    if (find_record(std::string(token), {})) headers.insert("vector_types.h");
    if (file == declared.end() || !is_identifier(token)) continue;
    if (file->second.ends_with(".cu") || contains(sources.at(file->second), "__global__")) {
      only_in_source.insert(token);
    } else {
      headers.insert(name_on_include_path(file->second, folders));
    }
  }
  survey.host_includes.assign(headers.begin(), headers.end());
  if (only_in_source.empty()) return;
  survey.remarks.push_back(concat("The generated header needs ", join(only_in_source),
                                  ", which only a file with kernels declares. Move that to a "
                                  "header, and name it under `host_includes`."));
}

}  // namespace

Survey survey_kernels(Workspace& workspace) {
  const UnitSpec& unit = workspace.unit;
  std::optional<Listing> listing;
  const UnitSource source = generate_unit(unit, 0, 0, preamble_of(workspace, unit.sources));
  const PtxModule module(compile_unit(workspace, source, Product::ptx, &listing).ptx);
  Sources sources;
  for (const std::string& path : workspace.dependencies) {
    if (workspace.is_own(path)) sources[path] = read_file(path);
  }

  std::set<std::string> own_variables;
  for (const auto& [name, symbol] : listing->symbols) {
    if (symbol.kind == ListedSymbol::Kind::variable && symbol.file.own)
      own_variables.insert(source_name(name));
  }

  Survey survey;
  FootprintReader reader(module, &*listing, "");
  std::vector<Footprint> footprints;
  std::vector<size_t> unmangled;
  for (const PtxItem& item : module.items()) {
    const ListedSymbol* const listed = listing->find(item.name);
    if (item.kind != PtxItem::Kind::kernel || !item.defined() || listed == nullptr ||
        !listed->file.own)
      continue;
    auto instance = instance_of_symbol(item.name);
    if (!instance) {
      survey.remarks.push_back(
          concat("C++ has no name for '", source_name(item.name), "', so it is left out."));
      continue;
    }
    if (!plain_symbol(item.name).starts_with("_Z")) unmangled.push_back(survey.instances.size());
    for (const std::string_view name : parameter_names(*listing, item.name))
      instance->parameter_names.emplace_back(name);
    const std::string_view name =
        std::string_view(instance->name).substr(instance->name.rfind(':') + 1);
    if (instance->is_template && sources.contains(listed->file.path)) {
      const auto earlier =
          std::ranges::find(survey.instances, instance->name, &KernelInstance::name);
      instance->argument_names =
          earlier != survey.instances.end()
              ? earlier->argument_names
              : template_parameter_names(sources.at(listed->file.path), name);
    }
    survey.instances.push_back(std::move(*instance));
    std::erase_if(footprints.emplace_back(reader.of({item.name})).variables,
                  [&](const auto& each) { return !own_variables.contains(each.second.name); });
  }
  if (!unmangled.empty()) add_types(workspace, source, unmangled, survey.instances);
  add_globals(footprints, survey.instances);
  add_host_includes(workspace, sources, survey);
  return survey;
}

}  // namespace kernpack::compiler
