#include "step/device_runtime.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "front_ends/containers.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr const char* library_name = "libcudadevrt.a";

bool may_be_its_function(std::string_view name) {
  return (name.starts_with("cuda") || name.starts_with("__cuda")) && !is_system_symbol(name);
}

bool calls_it(const Compiled& code) {
  const auto is_call = [](const CubinSymbol& each) {
    return !each.defined && may_be_its_function(each.name);
  };
  return code.calls_device_runtime ||
         (code.cubin && std::ranges::any_of(code.cubin->symbols, is_call));
}

}  // namespace

bool is_device_runtime(const Text& source) {
  return std::filesystem::path(source.value).filename() == library_name;
}

bool mentions_device_runtime(std::string_view ptx) {
  const PtxModule module(std::string(ptx.substr(0, ptx.find('\0'))));
  return std::ranges::any_of(module.items(), [&](const PtxItem& item) {
    return may_be_its_function(item.name) && !module.find(item.name)->defined();
  });
}

DeviceRuntime::DeviceRuntime(Workspace& workspace, SectionBuilder& section,
                             const std::vector<Compiled>& foreign)
    : workspace_(workspace),
      section_(section),
      always_needed_(std::ranges::any_of(workspace.unit.sources, is_device_runtime) ||
                     std::ranges::any_of(foreign, calls_it)) {}

void DeviceRuntime::read() {
  const std::string path = workspace_.toolkit.library(library_name);
  const Text& title = workspace_.unit.title;
  if (path.empty()) {
    workspace_.fail(
        title.at,
        concat(title.value, " uses the device runtime, and ", library_name,
               " is not beside nvcc (conda: cuda-cudart-static; pip: nvidia-cuda-runtime)"));
  }
  workspace_.dependencies.insert(path);
  const std::string bytes = read_file(path);
  const Architecture built = workspace_.architecture;
  std::string kept;
  for (const FatbinEntry& entry : read_fatbin(fatbins_in_objects(bytes).at(0))) {
    const bool wanted = entry.architecture.runs_on(built.capability()) ||
                        built.serves(entry.architecture.capability());
    if (entry.form == Form::lto || !wanted) continue;
    kept += entry.whole;
    if (entry.form != Form::cubin || !functions_.empty()) continue;
    for (const CubinSymbol& symbol : read_cubin(unpacked_code(entry)).symbols) {
      if (symbol.defined) functions_.insert(symbol.name);
    }
  }
  fatbin_ = FatbinEntry{.whole = kept}.as_fatbin();
}

void DeviceRuntime::add_if_needed(BuiltVariant& variant) {
  auto& needs = variant.facts.needs;
  const auto may_be_needed = [](const auto& each) { return may_be_its_function(each.first); };
  if (!always_needed_ && std::ranges::none_of(needs, may_be_needed)) return;
  if (fatbin_.empty()) read();
  const size_t supplied =
      std::erase_if(needs, [&](const auto& each) { return functions_.contains(each.first); });
  if (!always_needed_ && supplied == 0) return;
  // Like PTX it serves every later device, since the linker takes the entry that fits.
  format::PieceT& piece = add_table(variant.table.pieces);
  piece.ptx = {section_.add_image(fatbin_, Form::ptx)};
  if (workspace_.builds(Form::cubin)) piece.cubin = piece.ptx;
  piece.leaf = true;
}

}  // namespace kernpack::compiler
