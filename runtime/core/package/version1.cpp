#include "package/version1.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail::version1 {
namespace {

Block block_of(const format::Version1Block& stored) {
  return {stored.offset(), stored.size(), stored.checksum()};
}

/// Stored packages depend on every step of this.
Key prelink_key(const format::Index& index, const Recipe& recipe) {
  const format::Details& options = *recipe.options;
  KeyBuilder key;
  key.add(view(at(index.parts(), recipe.variants[0].part)->name())).add(recipe.architecture.name());
  key.add(options.ftz()).add(options.prec_div()).add(options.prec_sqrt()).add(options.fma());
  key.add(options.opt() + 1).add(options.max_registers());
  key.add(join(strings_of(options.ptxas_flags()), "\n"));
  for (const format::Entry* entry : items(recipe.variant->entries()))
    key.add(view(entry->symbol()));
  for (const LinkedVariant& each : recipe.variants) {
    const format::Details& details = each.section->details();
    key.add(details.debug()).add(details.lineinfo());
    for (const format::Piece* piece : items(each.variant->pieces())) {
      for (const auto* images : {piece->lto(), piece->ptx(), piece->cubin()}) {
        key.add(items(images).size());
        for (const std::uint32_t image : items(images))
          key.add(version1::image_at(details, image).block.checksum);
      }
    }
    for (const format::Global* global : items(each.variant->globals()))
      key.add(view(global->symbol()));
  }
  return key.key();
}

}  // namespace

std::vector<Section> sections_of(const format::Unit& unit) {
  std::vector<Section> sections;
  for (std::uint32_t i = 0; i < items(unit.version1_sections()).size(); ++i) {
    const auto each = copy_at<format::Version1Section>(unit.version1_sections(), i);
    sections.push_back({architecture_of(each.architecture()), each.offset(),
                        block_of(each.details()), each.details().checksum()});
  }
  return sections;
}

std::uint32_t prelink_count(const format::Index& index) {
  return items(index.version1_prelinks()).size();
}

Prelink prelink_at(const format::Index& index, std::uint32_t position) {
  const auto stored = copy_at<format::Version1Prelink>(index.version1_prelinks(), position);
  return {stored.part(),
          architecture_of(stored.architecture()),
          architecture_of(stored.target()),
          {form_of(stored.form()), block_of(stored.image())}};
}

std::uint32_t image_count(const format::Details& details) {
  return items(details.version1_images()).size();
}

Image image_at(const format::Details& details, std::uint32_t position) {
  const auto stored = copy_at<format::Version1Image>(details.version1_images(), position);
  return {form_of(stored.form()), block_of(stored.block())};
}

std::optional<std::vector<std::uint32_t>> parameter_sizes_of(const format::Entry& entry) {
  const auto* const sizes = entry.version1_parameter_sizes();
  if (sizes == nullptr) return std::nullopt;
  return std::vector<std::uint32_t>(sizes->begin(), sizes->end());
}

std::optional<Prototype> prototype_of(const format::Declaration& declaration) {
  // It is written as "4(8, 4)" or "void()".
  const std::string_view text = view(declaration.version1_prototype());
  const size_t open = text.find('(');
  if (open == std::string_view::npos) return std::nullopt;
  const auto size_in = [](std::string_view word) {
    return parse_number<std::uint32_t>(trim(word)).value_or(0);
  };
  std::vector<std::uint32_t> sizes;
  for (const std::string_view word : split(text.substr(open + 1, text.size() - open - 2), ','))
    sizes.push_back(size_in(word));
  return Prototype::of_sizes(size_in(text.substr(0, open)), sizes);
}

std::optional<SourceFiles> sources_of(const format::Declaration& declaration) {
  if (declaration.version1_source() == nullptr) return std::nullopt;
  return SourceFiles{declaration.version1_source()->str()};
}

std::vector<std::uint32_t> find_prelinks(const format::Index& index, const Recipe& recipe) {
  const auto& all = items(index.version1_prelinks());
  if (all.size() == 0) return {};
  const Key key = prelink_key(index, recipe);
  const auto entry = [&](std::uint32_t i) { return copy_at<format::Version1Prelink>(&all, i); };
  const auto is_before = [&](std::uint32_t i) { return entry(i).recipe_low() < key.low; };
  std::vector<std::uint32_t> found;
  for (std::uint32_t i = first_not(all.size(), is_before);
       i < all.size() && entry(i).recipe_low() == key.low; ++i) {
    if (entry(i).recipe_high() == key.high) found.push_back(i);
  }
  return found;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail::version1
