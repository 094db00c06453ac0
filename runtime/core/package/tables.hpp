// Reads a package's tables, whose positions and numbers nobody has vouched for.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include <kernpack/architecture.hpp>

#include "format_generated.h"

namespace kernpack::inline KERNPACK_ABI::detail {

namespace format = kernpack_format;

template <class T>
using Tables = flatbuffers::Vector<flatbuffers::Offset<T>>;

using Runs = flatbuffers::Vector<const format::Run*>;

[[noreturn]] void throw_inconsistent();

/// A list that is absent is empty.
template <class T>
const flatbuffers::Vector<T>& items(const flatbuffers::Vector<T>* list) {
  static constexpr flatbuffers::uoffset_t no_items[2] = {};
  return list != nullptr ? *list : *reinterpret_cast<const flatbuffers::Vector<T>*>(no_items);
}

template <class T>
auto at(const flatbuffers::Vector<T>* list, std::uint64_t position) {
  if (position >= items(list).size()) throw_inconsistent();
  return list->Get(static_cast<flatbuffers::uoffset_t>(position));
}

/// For elements of eight bytes or more. The verifier does not check their alignment.
template <class Element, class T>
Element copy_at(const flatbuffers::Vector<T>* list, std::uint64_t position) {
  if (position >= items(list).size()) throw_inconsistent();
  Element element;
  std::memcpy(&element, list->Data() + position * sizeof element, sizeof element);
  return element;
}

/// The first position below `count` that is not before what is sought, in a sorted list.
template <class IsBefore>
std::uint32_t first_not(std::uint32_t count, const IsBefore& is_before) {
  std::uint32_t first = 0;
  while (first < count) {
    const std::uint32_t middle = first + (count - first) / 2;
    if (is_before(middle)) {
      first = middle + 1;
    } else {
      count = middle;
    }
  }
  return first;
}

inline std::string_view view(const flatbuffers::String* text) {
  return text != nullptr ? text->string_view() : "";
}

inline Architecture architecture_of(const format::Target& target) {
  if (target.kind() > 2) throw_inconsistent();
  return {target.number(), static_cast<Architecture::Kind>(target.kind())};
}

inline Form form_of(std::uint32_t number) {
  if (number > static_cast<std::uint32_t>(Form::native)) throw_inconsistent();
  return static_cast<Form>(number);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
