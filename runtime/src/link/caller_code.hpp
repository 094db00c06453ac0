// Turns a caller's code for an open slot into link inputs, checking its prototype on the way.
#pragma once

#include <vector>

#include "code/code_state.hpp"
#include "link/back_ends.hpp"
#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct CallerInputs {
  std::vector<LinkInput> ir;
  std::vector<LinkInput> other;
};

/// `form` is one that `forms_of` offers. Throws for code that does not fit the slot.
CallerInputs prepare_code(const PackageFile& file, const Recipe& recipe, const FilledSlot& slot,
                          Form form, const Attempt& attempt, const Machine& machine);

}  // namespace kernpack::inline KERNPACK_ABI::detail
