#include "pack/index_editor.hpp"

#include <cstring>

namespace kernpack::compiler {

using namespace detail;

IndexEditor::IndexEditor(const PackageFile& file)
    : index_(file.index()), original_(file.index_bytes().begin()), bytes_(file.index_bytes()) {}

template <class T>
T* IndexEditor::copy_of(const T* original) {
  return reinterpret_cast<T*>(bytes_.data() +
                              (reinterpret_cast<const char*>(original) - original_));
}

/// Moves the elements that stay to the front, and shortens the list. `keeps` may change the copy of
/// the element that it is asked about.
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

// A field that is zero is not stored and cannot be set. But offsets only ever get smaller.

void IndexEditor::keep_sections(const std::function<bool(std::uint32_t, const Section&)>& keeps,
                                const Moves& moves) {
  for (std::uint32_t unit = 0; unit < index_.units()->size(); ++unit) {
    const format::Unit& stored = *index_.units()->Get(unit);
    const std::vector<Section> sections = sections_of(stored);
    const auto edit = [&](const auto* list) {
      keep(list, [&](std::uint32_t i) {
        if (!keeps(unit, sections[i])) return false;
        copy_of(list->Get(i))->mutate_offset(moves.at(sections[i].offset));
        return true;
      });
    };
    stored.sections() != nullptr ? edit(stored.sections()) : edit(stored.version1_sections());
  }
}

void IndexEditor::keep_prelinks(const std::function<bool(const Prelink&)>& keeps,
                                const Moves& moves) {
  const auto edit = [&](const auto* list, const auto& block_at) {
    keep(list, [&](std::uint32_t i) {
      const Prelink prelink = prelink_at(index_, i);
      if (!keeps(prelink)) return false;
      copy_of(block_at(list->Get(i)))->mutate_offset(moves.at(prelink.image.offset));
      return true;
    });
  };
  if (index_.prelinks() != nullptr) {
    edit(index_.prelinks(), [](const format::Prelink* each) { return each->image(); });
  } else {
    edit(index_.version1_prelinks(),
         [](const format::Version1Prelink* each) { return &each->image(); });
  }
}

}  // namespace kernpack::compiler
