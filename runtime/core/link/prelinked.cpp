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

std::vector<Finished> finished_code(const PackageFile& file, const Recipe& recipe) {
  std::vector<Finished> all;
  const format::Piece& piece = *recipe.ingredients[0].piece;
  if (piece.native_cubin() >= 0) all.push_back({recipe.architecture, Form::native});
  for (const Prelink& prelink : prelinks_of(file, recipe))
    all.push_back({prelink.target, prelink.image.form});
  if (is_finished(recipe)) {
    const format::Target* const own = piece.cubin_architecture();
    all.push_back({own != nullptr ? architecture_of(*own) : recipe.architecture, Form::cubin});
  }
  return all;
}

std::string finished_cubin(const PackageFile& file, const Recipe& recipe, Finished finished) {
  std::string code;
  for (const Prelink& prelink : prelinks_of(file, recipe)) {
    if (prelink.target == finished.target && prelink.image.form == finished.form)
      code = file.image(prelink);
  }
  if (code.empty()) {
    const auto [section, piece] = recipe.ingredients[0];
    code = file.image(
        *section, finished.form == Form::native ? piece->native_cubin() : at(piece->cubin(), 0));
  }
  if (is_fatbin(code)) {
    const auto entries = read_fatbin(code);
    code = std::string(entries.empty() ? "" : entries[0].code);
  }
  if (!is_cubin(code)) throw_inconsistent();
  require_symbols(recipe, code);
  return code;
}

std::string native_ptx(const PackageFile& file, const Recipe& recipe) {
  const auto [section, piece] = recipe.ingredients[0];
  return file.image(*section, piece->native_ptx());
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
