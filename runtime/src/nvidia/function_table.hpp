// What the tables of the driver, nvJitLink and NVRTC share: filling them, once for each file.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include <kernpack/error.hpp>

#include "base/background.hpp"
#include "base/log.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

template <class Function>
void bind_function(Function*& function, void* library, const std::string& name) {
  function = reinterpret_cast<Function*>(library_symbol(library, name.c_str()));
  if (function == nullptr) {
    throw Error(ErrorCode::missing_library,
                concat("the installed library lacks ", name, ", so it is too old"));
  }
}

/// The table that `fill` makes of the library at `path`. Tables are never destroyed.
template <class Table, class Fill>
const Table& function_table(const std::string& path, const Fill& fill) {
  static auto* const mutex = new std::mutex;
  static auto* const tables = new std::map<std::string, Table>;
  const Activity activity;
  const std::scoped_lock lock(*mutex);
  if (const auto known = tables->find(path); known != tables->end()) return known->second;
  const TraceRange range("open " + path);
  log(LogLevel::debug, "opening " + path);
  return tables->emplace(path, fill(open_library(path))).first->second;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
