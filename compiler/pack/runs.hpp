// Points the runs of a serialised table at other places. Writing the table anew would lose the
// fields that this release does not know.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "package/tables.hpp"

namespace kernpack::compiler {

using RunMover = std::function<detail::format::Run(const detail::format::Run&)>;

/// `runs` lie in `original`, and are changed in its copy.
inline void move_runs(const detail::Runs& runs, std::string_view original, std::string& copy,
                      const RunMover& move) {
  for (const detail::format::Run* run : runs) {
    const detail::format::Run moved = move(*run);
    std::memcpy(&copy[reinterpret_cast<const char*>(run) - original.begin()], &moved, sizeof moved);
  }
}

/// Those of each image, and of an open slot's headers.
inline std::vector<const detail::Runs*> runs_in(const std::string& details) {
  const auto& table = *flatbuffers::GetRoot<detail::format::Details>(details.data());
  std::vector<const detail::Runs*> all = {&detail::items(table.sources())};
  for (const detail::format::Image* image : detail::items(table.images()))
    all.push_back(image->runs());
  return all;
}

inline std::string with_runs_moved(const std::string& details, const RunMover& move) {
  std::string copy = details;
  for (const detail::Runs* runs : runs_in(details)) move_runs(*runs, details, copy, move);
  return copy;
}

}  // namespace kernpack::compiler
