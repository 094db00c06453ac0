#include "link/cached_links.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

Key cache_key(const LinkContext& link) {
  // Between releases, raise this with any change to the code that a link gives.
  constexpr int link_revision = 3;
  return KeyBuilder()
      .add(concat(KERNPACK_VERSION_MAJOR, '.', KERNPACK_VERSION_MINOR, '.', KERNPACK_VERSION_PATCH))
      .add(link_revision)
      .add(link.recipe.key)
      .add(name_of(link.attempt.form))
      .add(link.attempt.target.name())
      .key();
}

std::optional<Maker> maker_of(const LinkContext& link) {
  if (link.attempt.obstacle) return std::nullopt;
  const Machine& machine = link.machine;
  Maker maker = link.attempt.route == Route::driver
                    ? Maker{*machine.driver}
                    : Maker{machine.nvjitlink->version, machine.nvjitlink->identity};
  if (link.attempt.stops_at_ptx && machine.driver) maker.version = *machine.driver;
  const auto is_source = [](const FilledSlot& slot) {
    return slot.code->kind == CodeState::Kind::source;
  };
  if (std::ranges::none_of(link.recipe.filled, is_source)) return maker;
  const auto nvrtc = nvrtc_identity(link);
  if (!nvrtc) return std::nullopt;
  maker.identity = KeyBuilder().add(maker.identity).add(*nvrtc).key().low;
  return maker;
}

std::optional<std::string> find_cached(const DiskCache& cache, const LinkContext& link) {
  if (cache.limit() == 0) return std::nullopt;
  const auto maker = maker_of(link);
  return maker ? cache.find(cache_key(link), *maker)
               : cache.find_any(cache_key(link), link.machine.driver);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
