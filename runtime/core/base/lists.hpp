// Joins lists. A vector's own `insert` takes half a kilobyte of code for each type of item.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

template <class T, class Range>
void add_all(std::vector<T>& list, const Range& more) {
  for (const T& each : more) list.push_back(each);
}

/// `emplace_back` would be compiled anew for each length of a literal.
inline void add_text(std::vector<std::string>& list, std::string_view text) {
  list.emplace_back(text);
}

template <class T>
void add_in_front(std::vector<T>& list, std::vector<T> first) {
  add_all(first, list);
  list.swap(first);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
