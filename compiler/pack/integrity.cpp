#include "pack/integrity.hpp"

namespace kernpack::compiler {

using namespace detail;

void check_section(const PackageFile& file, const LoadedSection& section) {
  for (std::uint32_t i = 0; i < image_count(section.details()); ++i)
    static_cast<void>(file.image(section, i));
  const format::Declaration* const slot = at(section.details().variants(), 0)->declaration();
  if (slot != nullptr) static_cast<void>(file.sources(section, *slot));
}

}  // namespace kernpack::compiler
