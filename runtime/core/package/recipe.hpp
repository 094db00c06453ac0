// Everything that goes into one link: the variants that a request reaches for one architecture.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "code/ptxas_flags.hpp"
#include "package/request.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The pointers here and in Recipe lead into the PackageFile.
struct Ingredient {
  const LoadedSection* section = nullptr;
  const format::Piece* piece = nullptr;

  /// For a form that is linked.
  [[nodiscard]] const flatbuffers::Vector<std::uint32_t>& images(Form form) const;
};

/// An open slot that a caller fills.
struct FilledSlot {
  std::string name;
  std::shared_ptr<CodeState> code;
  const LoadedSection* section = nullptr;
  /// One for each of its functions.
  std::vector<const format::Declaration*> declarations;
};

/// A variant in a link.
struct LinkedVariant {
  /// Its module or slot. `none` for a file of `link`.
  std::uint32_t part = none;
  format::Cell place;
  const LoadedSection* section = nullptr;
  const format::Variant* variant = nullptr;
  /// Changes with its code. That of a file of `link` counts among its user's, and is zero.
  std::uint64_t code = 0;
};

struct Recipe {
  std::uint32_t kernel = 0;
  Architecture architecture;
  Values values;
  /// The kernel's own unit, whose options are the link's, and its variant.
  const format::Details* options = nullptr;
  const format::Variant* variant = nullptr;
  /// The kernel's first, and after each what it links and then what it calls.
  std::vector<LinkedVariant> variants;
  /// The first holds the kernels.
  std::vector<Ingredient> ingredients;
  std::vector<FilledSlot> filled;
  /// Open slots without an implementation that nobody fills. Only a trial link has them.
  std::vector<const format::Declaration*> unfilled;
  std::vector<const format::Global*> globals;
  bool stateful = false;
  /// Some unit has `debug`. With `opt` too, nvcc gives it line tables and no variables.
  bool debug = false;
  bool full_debug = false;
  bool lineinfo = false;
  /// The same for two recipes only if they link the same. The caches use it, and no package does.
  Key key;
};

/// The resolution is offered. Nothing if a variant that it needs was not built, which in version 1
/// the rules of a module do not always tell.
std::optional<Recipe> make_recipe(const PackageFile& file, const Request& request,
                                  const Resolution& resolution);

/// LTO gives dynamic shared memory the alignment of the first input that declares it. So these are
/// the ingredients with the one first that asks for most.
std::vector<Ingredient> in_link_order(const Recipe& recipe);

/// Those of the kernel's unit.
PtxasFlags ptxas_flags_of(const Recipe& recipe);

/// The grid of a part for an architecture, or null.
const format::Grid* find_grid(const format::Part& part, Architecture architecture,
                              std::uint32_t flavor);

}  // namespace kernpack::inline KERNPACK_ABI::detail
