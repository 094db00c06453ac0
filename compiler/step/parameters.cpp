#include "step/parameters.hpp"

#include <algorithm>
#include <span>

#include "facts/c_tokens.hpp"
#include "manifest/signature.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// The names in the first parentheses of the text.
std::vector<std::string_view> names_in(std::string_view text) {
  const std::vector<std::string_view> tokens = c_tokens_of(text.substr(0, text.find('{')));
  std::vector<std::string_view> names;
  int depth = 0;
  for (size_t i = 0, start = 0; i < tokens.size(); ++i) {
    const std::string_view token = tokens[i];
    if (depth == 1 && (token == "," || token == ")"))
      names.push_back(declared_name(std::span(tokens).subspan(start, i - start)));
    depth += token == "(" ? 1 : token == ")" ? -1 : 0;
    if (depth == 1 && (token == "(" || token == ",")) start = i + 1;
    if (depth == 0 && token == ")") break;
  }
  return names;
}

/// A body's kernel is generated, so its names are those of the one function that it calls.
std::vector<std::string_view> names_in_source(const Listing& listing, std::string_view symbol,
                                              bool is_body) {
  const ListedSymbol* const kernel = listing.find(symbol);
  if (kernel == nullptr) return {};
  if (!is_body) return names_in(kernel->text);
  for (const std::string_view token : c_tokens_of(kernel->text)) {
    const ListedSymbol* const body = listing.find(token);
    if (body != nullptr && body->type.parts.size() == kernel->type.parts.size())
      return names_in(body->text);
  }
  return {};
}

}  // namespace

std::vector<std::string_view> parameter_names(const Listing& listing, std::string_view kernel) {
  return names_in_source(listing, kernel, false);
}

void add_constants(const EntrySpec& spec, const Compiled& cpp, format::EntryT& into) {
  for (const auto& [name, text] : spec.constants) {
    format::ConstantT& constant = add_table(into.constants);
    constant.name = name;
    constant.value = cpp.constants.at(text.value);
  }
}

void add_parameters(const PtxItem& kernel, const DeviceType& type, const EntrySpec& entry,
                    const Listing* listing, TypeRecorder& types, format::EntryT& into) {
  const size_t count = kernel.parameter_sizes.size();
  const auto stated = parse_signature(entry.signature.value).value_or(Signature()).parameters;
  const auto own = listing != nullptr ? names_in_source(*listing, kernel.name, entry.is_body)
                                      : std::vector<std::string_view>();
  for (size_t i = 0; i < count; ++i) {
    format::ParameterT& parameter = add_table(into.parameters);
    parameter.size = kernel.parameter_sizes[i];
    if (type.parts.size() == count + 1) types.describe(type.parts[i + 1], parameter);
    if (stated.size() == count) parameter.name = declared_name(c_tokens_of(stated[i]));
    if (parameter.name.empty() && own.size() == count) parameter.name = own[i];
  }
}

}  // namespace kernpack::compiler
