// The look-up that a generated header makes before each launch.
#include <kernpack/typed.hpp>

#include "access.hpp"
#include "kernel/package_state.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

Kernel look_up(const Package& package, std::uint32_t kernel, const Word* words, std::size_t count) {
  const std::shared_ptr<PackageState>& state = Access::state(package);
  Instance* instance = state->typed().find(kernel, {words, count});
  if (instance == nullptr) [[unlikely]]
    instance = &state->add_typed(kernel, {words, count});
  return Access::kernel({state, instance});
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
