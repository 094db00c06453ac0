#include "pack/index_editor.hpp"

#include <cstring>

namespace kernpack::compiler {

using namespace detail;

IndexEditor::IndexEditor(const PackageFile& file)
    : index_(file.index()), original_(file.index_bytes().begin()), bytes_(file.index_bytes()) {}

/// Moves the elements that stay to the front, and shortens the list.
template <class T>
void IndexEditor::keep(const flatbuffers::Vector<T>* list,
                       const std::function<bool(std::uint32_t)>& keeps) {
  if (list == nullptr) return;
  std::uint8_t* const elements = copy_of(list->Data());
  flatbuffers::uoffset_t kept = 0;
  for (std::uint32_t i = 0; i < list->size(); ++i) {
    if (!keeps(i)) continue;
    if constexpr (std::is_pointer_v<T>) {
      constexpr size_t size = sizeof(std::remove_pointer_t<T>);
      std::memmove(elements + kept * size, elements + i * size, size);
    } else {
      // A table's offset counts from where that offset stands.
      constexpr size_t size = sizeof(flatbuffers::uoffset_t);
      const auto offset = flatbuffers::ReadScalar<flatbuffers::uoffset_t>(elements + i * size);
      flatbuffers::WriteScalar<flatbuffers::uoffset_t>(elements + kept * size,
                                                       offset + (i - kept) * size);
    }
    ++kept;
  }
  flatbuffers::WriteScalar(copy_of(list), kept);
}

void IndexEditor::keep_grids(const std::function<bool(std::uint32_t, Architecture)>& keeps) {
  for (std::uint32_t part = 0; part < index_.parts()->size(); ++part) {
    const auto* const grids = index_.parts()->Get(part)->grids();
    keep(grids, [&](std::uint32_t i) {
      return keeps(part, architecture_of(*grids->Get(i)->architecture()));
    });
  }
}

void IndexEditor::keep_sections(const std::function<bool(std::uint32_t, const Section&)>& keeps) {
  for (std::uint32_t unit = 0; unit < index_.units()->size(); ++unit) {
    const format::Unit& stored = *index_.units()->Get(unit);
    const std::vector<Section> sections = sections_of(stored);
    const auto stays = [&](std::uint32_t i) { return keeps(unit, sections[i]); };
    stored.sections() != nullptr ? keep(stored.sections(), stays)
                                 : keep(stored.version1_sections(), stays);
  }
}

void IndexEditor::keep_prelinks(const std::function<bool(const Prelink&)>& keeps) {
  const auto stays = [&](std::uint32_t i) { return keeps(prelink_at(index_, i)); };
  index_.prelinks() != nullptr ? keep(index_.prelinks(), stays)
                               : keep(index_.version1_prelinks(), stays);
}

}  // namespace kernpack::compiler
