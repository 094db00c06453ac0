// Everything that goes into one link: the variants that a request reaches for one architecture.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "package/request.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The pointers here and in Recipe lead into the PackageFile.
struct Ingredient {
  const LoadedSection* section = nullptr;
  const format::Piece* piece = nullptr;

  [[nodiscard]] const flatbuffers::Vector<std::uint32_t>& images(Form form) const;
};

/// An open slot that a caller fills.
struct FilledSlot {
  std::string name;
  std::shared_ptr<CodeState> code;
  const LoadedSection* section = nullptr;
  const format::Declaration* declaration = nullptr;
};

struct Recipe {
  std::uint32_t kernel = 0;
  Architecture architecture;
  Assignment values;
  /// The kernel's own unit, whose options are the link's, and its variant.
  const format::Details* options = nullptr;
  const format::Variant* variant = nullptr;
  /// Where each variant in the link is, the kernel's first.
  std::vector<format::Cell> places;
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
  /// The same for two recipes if and only if they link the same.
  Key key;
};

/// `values` is what `complete` gives.
Recipe make_recipe(const PackageFile& file, const Request& request, Architecture architecture,
                   Assignment values);

/// LTO gives dynamic shared memory the alignment of the first input that declares it. So these are
/// the ingredients with the one first that asks for most.
std::vector<Ingredient> in_link_order(const Recipe& recipe);

/// The grid of a part for an architecture, or null.
const format::Grid* find_grid(const format::Part& part, Architecture architecture,
                              std::uint32_t flavor);

}  // namespace kernpack::inline KERNPACK_ABI::detail
