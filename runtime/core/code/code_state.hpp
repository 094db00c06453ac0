// What a Code points to: a caller's bytes, and what has been linked with them.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include <kernpack/code.hpp>

#include "base/background.hpp"
#include "base/hash.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct CodeState {
  enum class Kind { source, ltoir, ptx, fatbin };

  Kind kind = Kind::source;
  std::string bytes;
  /// Empty, or a name for each function of the slot.
  std::vector<std::string> functions;
  /// Of source. What its flags say of macros and of forced headers is in `directives`, so that it
  /// cannot change the slot's declarations.
  SourceOptions options;
  std::string directives;
  /// Its flags lead NVRTC to files, which no key covers.
  bool reads_files = false;
  Key key;
  /// PTX that calls nothing outside itself and shares no variable.
  bool leaf = false;

  Mutex mutex;
  /// The libraries that were linked with this code.
  std::set<std::shared_ptr<void>> libraries;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
