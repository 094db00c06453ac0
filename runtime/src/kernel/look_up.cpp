// The look-up that a generated header makes before each launch.
#include <kernpack/typed.hpp>

#include "access.hpp"
#include "kernel/package_state.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

namespace {

std::shared_ptr<Instance> typed_instance(const Package& package, std::uint32_t key,
                                         std::span<const Word> words) {
  const std::shared_ptr<PackageState>& state = Access::state(package);
  Instance* instance = state->typed().find(key, words);
  if (instance == nullptr) [[unlikely]]
    instance = &state->add_typed(key, words);
  return {state, instance};
}

}  // namespace

Kernel look_up(const Package& package, std::uint32_t kernel, const Word* words, std::size_t count) {
  return Access::kernel(typed_instance(package, kernel, {words, count}));
}

Call look_up_call(const Package& package, std::uint32_t kernel, const Word* words,
                  std::size_t count) {
  return Access::call(typed_instance(package, kernel | PackageState::call_bit, {words, count}));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
