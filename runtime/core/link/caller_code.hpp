// Turns a caller's code for an open slot into link inputs, checking its prototype on the way.
#pragma once

#include <string>
#include <vector>

#include "code/code_state.hpp"
#include "link/back_ends.hpp"
#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// A link that is being prepared.
struct LinkContext {
  const PackageFile& file;
  const Recipe& recipe;
  const Attempt& attempt;
  const Machine& machine;
};

struct CallerInputs {
  std::vector<LinkInput> ir;
  std::vector<LinkInput> other;
  /// The IR asks for the link's largest alignment of dynamic shared memory, so it must come first.
  bool leads = false;
};

/// `form` is one that `forms_of` offers. Throws for code that does not fit the slot.
CallerInputs prepare_code(const LinkContext& link, const FilledSlot& slot, Form form);

/// Compiles C++ with the link's options and these flags, to LTO-IR or PTX.
LinkInput compile_for(const LinkContext& link, SourceFiles source, Form form, std::string name,
                      const std::vector<std::string>& flags = {});

/// That of the NVRTC that would do it, if there is one.
std::optional<std::uint64_t> nvrtc_identity(const LinkContext& link);

/// As "the code for slot 'metric'".
std::string describe_code(const FilledSlot& slot);

}  // namespace kernpack::inline KERNPACK_ABI::detail
