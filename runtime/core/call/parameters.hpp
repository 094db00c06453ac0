// Where a kernel's parameters, and the members of its structs, lie among its arguments.
#pragma once

#include <optional>
#include <string_view>

#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The address of each argument of a launch.
using Addresses = const void* const*;

/// A parameter, or something inside one.
struct Operand {
  std::uint32_t argument = 0;
  std::uint32_t offset = 0;
  const format::Parameter* type = nullptr;
};

/// One kernel of one variant. The pointers lead into the PackageFile.
struct EntryView {
  const format::Details* details = nullptr;
  const format::Entry* entry = nullptr;

  [[nodiscard]] const Tables<format::Parameter>& parameters() const {
    return items(entry->parameters());
  }
  /// None if it is no struct, or if its layout is not recorded.
  [[nodiscard]] const Tables<format::Parameter>& members(const format::Parameter& type) const;
  /// Takes `rows`, `params.x` or `params.dims[2]`. The result lies within its argument.
  [[nodiscard]] std::optional<Operand> find(std::string_view path) const;
  [[nodiscard]] const format::Constant* constant(std::string_view name) const;
};

EntryView entry_of(const format::Index& index, const Recipe& recipe);

/// Booleans and enumerations too.
bool is_integer(const format::Parameter& type);

/// The bytes of what a pointer points to: one for `void`, and zero if that is not known.
std::uint32_t element_bytes(const format::Parameter& pointer);

}  // namespace kernpack::inline KERNPACK_ABI::detail
