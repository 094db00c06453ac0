#include "link/prelinked.hpp"

#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "link/final_link.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

std::vector<const format::Prelink*> prelinks_of(const PackageFile& file, const Recipe& recipe) {
  const auto& all = *file.index().prelinks();
  std::uint32_t first = 0;
  for (std::uint32_t end = all.size(); first < end;) {
    const std::uint32_t middle = first + (end - first) / 2;
    if (all.Get(middle)->recipe_low() < recipe.key.low) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  std::vector<const format::Prelink*> found;
  for (; first < all.size() && all.Get(first)->recipe_low() == recipe.key.low; ++first) {
    if (all.Get(first)->recipe_high() == recipe.key.high) found.push_back(all.Get(first));
  }
  return found;
}

/// A ready-made cubin that is already linked serves as a prelink, if it is all there is.
bool is_finished(const Recipe& recipe) {
  return recipe.ingredients.size() == 1 && recipe.filled.empty() &&
         recipe.ingredients[0].piece->finished();
}

}  // namespace

std::vector<Architecture> prelinked_targets(const PackageFile& file, const Recipe& recipe) {
  std::vector<Architecture> targets;
  for (const format::Prelink* prelink : prelinks_of(file, recipe)) {
    targets.push_back(architecture_of(prelink->target()));
  }
  if (is_finished(recipe)) targets.push_back(recipe.architecture);
  return targets;
}

std::pair<std::string, Form> prelinked_cubin(const PackageFile& file, const Recipe& recipe,
                                             Architecture target) {
  std::string fatbin;
  Form form = Form::cubin;
  for (const format::Prelink* prelink : prelinks_of(file, recipe)) {
    if (architecture_of(prelink->target()) != target) continue;
    fatbin = file.read(prelink->image(), 0, "a prelinked kernel");
    form = form_of(prelink->form());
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
