// What a Kernel tells of its code.
#include <kernpack/kernel.hpp>

#include "base/settings.hpp"
#include "kernel/limits.hpp"

namespace kernpack {

using namespace detail;

namespace {

void load_into_context(const Binding& binding) {
  CUfunction function = function_of(binding);
  const RelaxedCapture relaxed;
  check(driver().function_load(function), "load the kernel into the context");
  for (const Binding& each : binding.specialized) load_into_context(each);
}

}  // namespace

void Kernel::preload() const { load_into_context(instance().bind(current_device())); }

std::string Kernel::link_for(Capability device) const {
  const PackageFile& file = instance().file();
  const Request& request = instance().request();
  const Settings settings = current_settings();
  return link_request(file, request, machine_for(file.toolkit(), device, settings),
                      Policy::of(settings, request.form))
      .second.code;
}

CUkern_st* Kernel::handle() const {
  const Binding& binding = instance().bind(current_device());
  binding.library->exposed.store(true, std::memory_order_relaxed);
  return binding.kernel;
}

Choice Kernel::choice() const {
  const Binding& binding = instance().bind(current_device());
  const Recipe& recipe = binding.recipe;
  const auto values = named_values(instance().index(), recipe.kernel, recipe.values);
  return {.architecture = recipe.architecture,
          .route = binding.library->route(),
          .form = binding.library->form(),
          .values = {values.begin(), values.end()}};
}

Attributes Kernel::attributes() const {
  const Binding& binding = instance().bind(current_device());
  return {.registers = attribute(binding, CU_FUNC_ATTRIBUTE_NUM_REGS),
          .max_block_size = attribute(binding, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .static_shared_memory = attribute(binding, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          .local_memory = attribute(binding, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          .constant_memory = attribute(binding, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)};
}

int Kernel::occupancy(int block_size, std::size_t shared_memory) const {
  const Binding& binding = instance().bind(current_device());
  allow_shared_memory(instance(), binding, shared_memory, nullptr);
  int blocks = 0;
  detail::check(driver().occupancy(&blocks, function_of(binding), block_size, shared_memory),
                "work out the kernel's occupancy");
  return blocks;
}

std::string_view Kernel::name() const { return instance().name(); }

}  // namespace kernpack
