#include "package/model.hpp"

#include <utility>

#include "package/version1.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

Block block_of(const format::Block& stored) {
  const bool compressed = stored.compression() == format::Compression::zstd;
  if (compressed ? stored.unpacked_size() == 0 : stored.compression() != format::Compression::none)
    throw_inconsistent();
  return {stored.offset(), stored.size(), stored.checksum(),
          compressed ? stored.unpacked_size() : 0};
}

std::vector<Section> sections_of(const format::Unit& unit) {
  std::vector<Section> sections = version1::sections_of(unit);
  for (const format::Section* each : items(unit.sections())) {
    Block details = block_of(*each->details());
    const std::uint64_t offset = std::exchange(details.offset, 0);
    sections.push_back({architecture_of(*each->architecture()), offset, details, each->identity()});
  }
  return sections;
}

std::uint32_t prelink_count(const format::Index& index) {
  return index.prelinks() != nullptr ? index.prelinks()->size() : version1::prelink_count(index);
}

Prelink prelink_at(const format::Index& index, std::uint32_t position) {
  if (index.prelinks() == nullptr) return version1::prelink_at(index, position);
  const format::Prelink& stored = *at(index.prelinks(), position);
  return {stored.part(),
          architecture_of(*stored.architecture()),
          architecture_of(*stored.target()),
          {form_of(stored.form()), {}, stored.runs()}};
}

std::uint32_t image_count(const format::Details& details) {
  return details.images() != nullptr ? details.images()->size() : version1::image_count(details);
}

Image image_at(const format::Details& details, std::uint32_t position) {
  if (details.images() == nullptr) return version1::image_at(details, position);
  const format::Image& stored = *at(details.images(), position);
  return {form_of(stored.form()), {}, stored.runs()};
}

std::optional<std::vector<std::uint32_t>> parameter_sizes_of(const format::Entry& entry,
                                                             std::uint32_t version) {
  if (version == 1) return version1::parameter_sizes_of(entry);
  if (entry.opaque()) return std::nullopt;
  std::vector<std::uint32_t> sizes;
  for (const format::Parameter* each : items(entry.parameters())) sizes.push_back(each->size());
  return sizes;
}

Prototype prototype_of(const format::Declaration& declaration) {
  if (auto old = version1::prototype_of(declaration)) return std::move(*old);
  const auto& sizes = items(declaration.parameter_sizes());
  return Prototype::of_sizes(declaration.result_size(), {sizes.begin(), sizes.end()});
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
