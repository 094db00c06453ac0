// How a manifest's names and text are spelled in generated C++.
#pragma once

#include <string>
#include <string_view>

#include "manifest/manifest.hpp"
#include "package/tables.hpp"

namespace kernpack::compiler {

/// With octal escapes, which C++ and the assembler both read.
std::string string_literal(std::string_view text);

/// The name that a label has in its enumeration.
std::string enumerator_name(std::string_view label);
/// `data_type` gives `DataType`.
std::string type_name(std::string_view name);

/// The first declares each namespace, since the headers so far may not have. The second makes their
/// names visible.
std::string namespace_declarations(const std::vector<std::string>& namespaces);
std::string using_directives(const std::vector<std::string>& namespaces);

/// Where a package's generated code stands. In a namespace that the manifest names, it has an
/// inline one of its own, so that other packages and the library itself can be there too.
struct HeaderScope {
  explicit HeaderScope(const detail::format::Index& index);

  /// As users write it, and in full.
  std::string name, full_name;
  /// The namespace within it that is no interface.
  std::string internals = "detail";
  /// Whole lines.
  std::string opening, closing;
};

/// Reports names that would clash in the generated header.
void check_header_names(const Manifest& manifest, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
