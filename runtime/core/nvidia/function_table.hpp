// What the tables of the driver, nvJitLink and NVRTC share: filling them, once for each file.
#pragma once

#include <functional>
#include <string>

#include "base/background.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// Fills a table's first members, which are all pointers to functions, by their names.
void bind_functions(void* table, void* library, std::string_view names);

/// Makes those names of a list such as KERNPACK_DRIVER_FUNCTIONS.
#define KERNPACK_NAME(field, function) #function " "

enum class LibraryKind { compiler, driver };

/// The tables of one type, each with its library's path.
struct OpenedTables {
  struct Entry;

  Mutex mutex;
  const Entry* first = nullptr;
};

const void* table_among(OpenedTables& tables, const std::string& path, LibraryKind kind,
                        const std::function<const void*(void*)>& make);

/// The table that `fill` makes of the library at `path`. Tables are never destroyed.
template <class Table, class Fill>
const Table& function_table(const std::string& path, const Fill& fill,
                            LibraryKind kind = LibraryKind::compiler) {
  static constinit OpenedTables tables;
  return *static_cast<const Table*>(
      table_among(tables, path, kind, [&](void* library) { return new Table(fill(library)); }));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
