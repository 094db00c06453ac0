#include "pack/images.hpp"

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

std::vector<StoredImage> images_of(const PackageFile& file) {
  const format::Index& index = file.index();
  std::vector<StoredImage> images;
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit) {
    for (const Section& entry : sections_of(*index.units()->Get(unit))) {
      const LoadedSection& section = file.section(unit, entry.architecture);
      for (std::uint32_t i = 0; i < image_count(section.details()); ++i)
        images.push_back({image_at(section.details(), i), entry.architecture, &section, unit, i});
    }
  }
  for (std::uint32_t i = 0; i < prelink_count(index); ++i) {
    const Prelink prelink = prelink_at(index, i);
    images.push_back({prelink.image, prelink.target, nullptr, prelink.part, i});
  }
  return images;
}

std::string ImageReader::read(const StoredImage& stored) {
  constexpr size_t most_bytes = 256U << 20U;
  if (stored.image.runs == nullptr) {
    return stored.section != nullptr ? file_.image(*stored.section, stored.position)
                                     : file_.image(prelink_at(file_.index(), stored.position));
  }
  const std::string what = stored.section != nullptr
                               ? concat("an image of unit ", stored.section->unit)
                               : "a prelinked kernel";
  std::string image;
  for (const format::Run* run : *stored.image.runs) {
    if (bytes_ > most_bytes) {
      groups_.clear();
      bytes_ = 0;
    }
    if (!groups_.contains(run->group()))
      bytes_ += groups_.emplace(run->group(), file_.group(run->group(), what)).first->second.size();
    image += run_in(groups_[run->group()], *run);
  }
  return image;
}

}  // namespace kernpack::compiler
