#include "link/prelinked.hpp"

#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "link/final_link.hpp"
#include "package/version1.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

std::vector<Prelink> prelinks_of(const PackageFile& file, const Recipe& recipe) {
  if (!recipe.filled.empty()) return {};
  const format::Index& index = file.index();
  std::vector<Prelink> found;
  for (const std::uint32_t position : version1::find_prelinks(index, recipe))
    found.push_back(prelink_at(index, position));
  const auto& all = items(index.prelinks());
  const PrelinkIdentity wanted = identity_of(recipe);
  const auto identity_at = [&](std::uint32_t position) {
    PrelinkIdentity identity;
    for (const format::Cell* cell : *all.Get(position)->places())
      identity.emplace_back(cell->unit(), cell->position());
    return identity;
  };
  const auto is_before = [&](std::uint32_t position) { return identity_at(position) < wanted; };
  for (std::uint32_t i = first_not(all.size(), is_before);
       i < all.size() && identity_at(i) == wanted; ++i) {
    const Prelink prelink = prelink_at(index, i);
    if (prelink.architecture == recipe.architecture) found.push_back(prelink);
  }
  return found;
}

/// A ready-made cubin that is already linked serves as a prelink, if it is all there is.
bool is_finished(const Recipe& recipe) {
  return recipe.ingredients.size() == 1 && recipe.filled.empty() &&
         recipe.ingredients[0].piece->finished();
}

}  // namespace

PrelinkIdentity identity_of(const Recipe& recipe) {
  PrelinkIdentity identity;
  identity.reserve(recipe.variants.size());
  for (const LinkedVariant& each : recipe.variants)
    identity.emplace_back(each.place.unit(), each.place.position());
  return identity;
}

std::vector<Architecture> prelinked_targets(const PackageFile& file, const Recipe& recipe) {
  std::vector<Architecture> targets;
  for (const Prelink& prelink : prelinks_of(file, recipe)) targets.push_back(prelink.target);
  if (is_finished(recipe)) {
    const format::Target* const own = recipe.ingredients[0].piece->cubin_architecture();
    targets.push_back(own != nullptr ? architecture_of(*own) : recipe.architecture);
  }
  return targets;
}

std::pair<std::string, Form> prelinked_cubin(const PackageFile& file, const Recipe& recipe,
                                             Architecture target) {
  std::string fatbin;
  Form form = Form::cubin;
  for (const Prelink& prelink : prelinks_of(file, recipe)) {
    if (prelink.target != target) continue;
    fatbin = file.image(prelink);
    form = prelink.form;
  }
  if (fatbin.empty()) {
    const Ingredient& only = recipe.ingredients[0];
    fatbin = file.image(*only.section, at(only.piece->cubin(), 0));
  }
  const auto entries = read_fatbin(fatbin);
  if (entries.empty() || !is_cubin(entries[0].code)) throw_inconsistent();
  std::string cubin(entries[0].code);
  require_symbols(recipe, cubin);
  return {std::move(cubin), form};
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
