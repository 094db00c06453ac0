// What the tables of the driver, nvJitLink and NVRTC share: filling them, once for each file.
#pragma once

#include <forward_list>
#include <mutex>
#include <string>

#include <kernpack/error.hpp>

#include "base/background.hpp"
#include "base/imports.hpp"
#include "base/log.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

inline void* required_symbol(void* library, const char* name) {
  if (void* const symbol = library_symbol(library, name)) return symbol;
  throw_error(ErrorCode::missing_library,
              concat("the installed library lacks ", name, ", so it is too old"));
}

template <class Function>
void bind_function(Function*& function, void* library, const char* name) {
  function = reinterpret_cast<Function*>(required_symbol(library, name));
}

enum class LibraryKind { compiler, driver };

/// The table that `fill` makes of the library at `path`. Tables are never destroyed.
template <class Table, class Fill>
const Table& function_table(const std::string& path, const Fill& fill,
                            LibraryKind kind = LibraryKind::compiler) {
  static constinit Mutex mutex;
  const std::scoped_lock lock(mutex);
  static auto* const tables = new std::forward_list<std::pair<std::string, Table>>;
  for (const auto& [opened, known] : *tables) {
    if (opened == path) return known;
  }
  const TraceRange range("open " + path);
  log(LogLevel::debug, "opening " + path);
  const Table* table = nullptr;
  open_ahead_of_exit([&] {
    void* const library = open_library(path);
    // The compilers make statics in the middle of a link, and exit would destroy those first.
    if (kind == LibraryKind::compiler) drop_later_destructors(library);
    table = &tables->emplace_front(path, fill(library)).second;
  });
  return *table;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
