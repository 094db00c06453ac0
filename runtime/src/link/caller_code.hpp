// Turns a caller's code for an open slot into link inputs, checking its prototype on the way.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <kernpack/code.hpp>

#include "base/hash.hpp"
#include "link/back_ends.hpp"
#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::detail {

struct CodeState {
  enum class Kind { source, ltoir, ptx, fatbin };

  Kind kind = Kind::source;
  std::string bytes;
  std::string function;
  Key key;
  /// PTX that calls nothing outside itself and shares no variable.
  bool leaf = false;

  std::mutex mutex;
  /// The libraries that were linked with this code.
  std::set<std::shared_ptr<void>> libraries;
};

/// `kernel` is the piece that holds the kernel: source is compiled to whatever suits it.
Forms forms_of(const FilledSlot& slot, const Forms& kernel, Architecture target);

struct CallerInputs {
  std::vector<LinkInput> ir;
  std::vector<LinkInput> other;
};

/// `form` is one that `forms_of` offers. Throws for code that does not fit the slot.
CallerInputs prepare_code(const PackageFile& file, const Recipe& recipe, const FilledSlot& slot,
                          Form form, const Attempt& attempt, const Machine& machine);

}  // namespace kernpack::detail
