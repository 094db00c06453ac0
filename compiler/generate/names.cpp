#include "generate/names.hpp"

#include <algorithm>
#include <cctype>

#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    if (c >= ' ' && c < 127 && c != '"' && c != '\\' && c != '?') {
      literal += static_cast<char>(c);
    } else {
      literal += concat('\\', c >> 6U, c >> 3U & 7U, c & 7U);
    }
  }
  return literal + '"';
}

std::string enumerator_name(std::string_view label) {
  if (!label.empty() && is_digit(label[0])) return concat('_', label);
  // Common macros would replace a name just as a keyword forbids it.
  const bool taken = is_cpp_keyword(label) ||
                     contains(" NULL EOF NAN INFINITY linux unix errno stdin stdout stderr ",
                              concat(' ', label, ' '));
  return concat(label, taken ? "_" : "");
}

std::string type_name(std::string_view name) {
  std::string camel;
  for (const std::string_view word : split(name, '_')) {
    camel += concat(static_cast<char>(std::toupper(static_cast<unsigned char>(word[0]))),
                    word.substr(1));
  }
  return is_identifier(camel) ? camel : "Axis" + camel;
}

std::string using_directives(const std::vector<std::string>& namespaces) {
  return join(namespaces, "",
              [](const std::string& name) { return concat("using namespace ::", name, ";\n"); });
}

std::string namespace_declarations(const std::vector<std::string>& namespaces) {
  return join(namespaces, "", [](const std::string& name) {
    if (!is_namespace(name)) throw_inconsistent();
    return concat("namespace ", replace_all(name, "::", " { namespace "), " {",
                  std::string(split(name, ':').size(), '}'), '\n');
  });
}

HeaderScope::HeaderScope(const format::Index& index) : name(view(index.name())), full_name(name) {
  std::string own;
  if (index.header_namespace() != nullptr) {
    own = name + "_package";
    name = index.header_namespace()->str();
    if (!is_namespace(name)) throw_inconsistent();
    full_name = concat(name, "::", own);
    internals = "kernpack_detail";
  }
  opening = concat("namespace ", name, " {\n",
                   own.empty() ? "" : concat("inline namespace ", own, " {\n"));
  closing = concat(own.empty() ? "" : concat("}  // namespace ", own, '\n'), "}  // namespace ",
                   name, '\n');
}

void check_header_names(const Manifest& manifest, Diagnostics& diagnostics) {
  std::map<std::string, std::string> owners;
  const auto claim = [&](const std::string& name, const std::string& owner, Location at) {
    const auto [earlier, added] = owners.emplace(name, owner);
    if (added) return;
    diagnostics.error(at, concat(owner, " and ", earlier->second, " would both be '", name,
                                 "' in the generated header; rename one"));
  };
  for (const AxisSpec& axis : manifest.axes.all()) {
    if (axis.kind != AxisSpec::Kind::label) continue;
    const std::string type = type_name(axis.name.value);
    claim(type, concat("axis '", axis.name.value, "'"), axis.name.at);
    for (const std::string& label : axis.values) {
      claim(concat(type, "::", enumerator_name(label)), concat("the label '", label, "'"),
            axis.name.at);
    }
  }
  const auto caller = std::ranges::find_if(
      manifest.kernels, [](const PartSpec& each) { return each.definition.call.has_value(); });
  if (caller != manifest.kernels.end()) claim("call", "the namespace of calls", caller->name.at);
  for (const PartSpec& kernel : manifest.kernels) {
    claim(kernel.name.value, kernel.title(), kernel.name.at);
    claim(type_name(kernel.name.value) + "Axes", kernel.title(), kernel.name.at);
  }
  diagnostics.throw_if_errors();
}

}  // namespace kernpack::compiler
