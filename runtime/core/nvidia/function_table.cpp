#include "nvidia/function_table.hpp"

#include <cstring>
#include <mutex>

#include "base/imports.hpp"
#include "base/log.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct OpenedTables::Entry {
  std::string path;
  const void* table;
  const Entry* next;
};

void bind_functions(void* table, void* library, std::string_view names) {
  auto* field = static_cast<char*>(table);
  for (const std::string_view name : split(names, ' ')) {
    void* const function = library_symbol(library, std::string(name).c_str());
    if (function == nullptr) {
      throw_error(ErrorCode::missing_library,
                  concat("the installed library lacks ", name, ", so it is too old"));
    }
    std::memcpy(field, static_cast<const void*>(&function), sizeof function);
    field += sizeof function;
  }
}

const void* table_among(OpenedTables& tables, const std::string& path, LibraryKind kind,
                        const std::function<const void*(void*)>& make) {
  const std::scoped_lock lock(tables.mutex);
  for (const auto* known = tables.first; known != nullptr; known = known->next) {
    if (known->path == path) return known->table;
  }
  const TraceRange range(concat("open ", path));
  log(LogLevel::debug, concat("opening ", path));
  open_ahead_of_exit([&] {
    void* const library = open_library(path);
    // The compilers make statics in the middle of a link, and exit would destroy those first.
    if (kind == LibraryKind::compiler) drop_later_destructors(library);
    tables.first = new OpenedTables::Entry{path, make(library), tables.first};
  });
  return tables.first->table;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
