// The host's side of the variables that a manifest lists under `globals`.
#include <kernpack/kernel.hpp>

#include "base/text.hpp"
#include "kernel/device_memory.hpp"

namespace kernpack {

using namespace detail;

namespace {

std::string without_blanks(std::string_view name) {
  return replace_all(std::string(name), " ", "");
}

DeviceMemory locate(Instance& instance, std::string_view name, size_t needed) {
  const Binding& binding = instance.bind(current_device());
  std::vector<std::string> names;
  for (const format::Global* global : binding.recipe.globals) {
    names.push_back(global->name()->str());
    if (without_blanks(names.back()) != without_blanks(name)) continue;
    const DeviceMemory memory =
        locate_symbol(*binding.library, binding.device, global->symbol()->str());
    if (needed <= memory.size) return memory;
    throw_error(ErrorCode::invalid_argument,
                concat("the global '", name, "' has ", memory.size, " bytes, not ", needed));
  }
  throw_error(ErrorCode::invalid_argument,
              unknown_name("global", name, "for " + instance.description(), names),
              "The host can reach only what the manifest lists under `globals`.");
}

}  // namespace

void Kernel::read_on(Stream stream, std::string_view name, void* to, std::size_t size) const {
  const StreamContext context(stream);
  copy_to_host(to, locate(instance(), name, size).address, size, stream);
}

void Kernel::write_on(Stream stream, std::string_view name, const void* from,
                      std::size_t size) const {
  const StreamContext context(stream);
  copy_to_device(locate(instance(), name, size).address, from, size, stream);
}

std::pair<void*, std::size_t> Kernel::locate_global(std::string_view name) const {
  const DeviceMemory memory = locate(instance(), name, 0);
  return {reinterpret_cast<void*>(memory.address), memory.size};
}

void detail::require_global_size(const Kernel& kernel, std::string_view name, std::size_t size) {
  const size_t actual = kernel.locate_global(name).second;
  if (actual == size) return;
  throw_error(ErrorCode::invalid_argument,
              concat("the global '", name, "' has ", actual, " bytes, not ", size));
}

}  // namespace kernpack
