// Describes a recipe to selection: the forms in which each of its pieces is at hand.
#pragma once

#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

PieceForms forms_of(const Ingredient& ingredient);
/// `kernel` is the piece that holds the kernel: source is compiled to whatever suits it.
PieceForms forms_of(const FilledSlot& slot, const PieceForms& kernel, Architecture target);

Offer offer_of(const PackageFile& file, const Recipe& recipe, Capability device);

}  // namespace kernpack::inline KERNPACK_ABI::detail
