#include "manifest/options.hpp"

#include "base/text.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

template <class T>
void merge_value(std::optional<T>& outer, const std::optional<T>& inner) {
  if (inner) outer = inner;
}

void merge_value(List& outer, const List& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
}

void merge_value(Macros& outer, const Macros& inner) {
  for (const auto& [name, value] : inner) set_macro(outer, name, value);
}

}  // namespace

void Options::merge(const Options& inner) {
  for_each_option(
      [&](const auto& option) { merge_value(this->*option.field, inner.*option.field); });
}

Options Options::from_scope(Scope narrowest) const {
  Options some;
  for_each_option([&](const auto& option) {
    if (option.scope >= narrowest) some.*option.field = this->*option.field;
  });
  return some;
}

Options Options::below_scope(Scope narrowest) const {
  Options some;
  for_each_option([&](const auto& option) {
    if (option.scope < narrowest) some.*option.field = this->*option.field;
  });
  return some;
}

Options Options::resolved_inside(const Options& outer) const {
  Options all;
  for_each_option([&](const auto& option) { all.*option.field = option.fallback; });
  all.merge(outer);
  all.merge(*this);
  if (*all.debug && !all.opt) all.opt = 0;
  return all;
}

bool agree_on_link(const Options& a, const Options& b, const std::optional<Options>& build) {
  // The kindest flags state all that either does.
  const Options outer = build ? *build : a.resolved_inside(b);
  return a.resolved_inside(outer).from_scope(Scope::link) ==
         b.resolved_inside(outer).from_scope(Scope::link);
}

Options fast_math(bool on) {
  Options options{.ftz = on, .prec_div = !on, .prec_sqrt = !on};
  // Only nvcc's own flag turns the intrinsics on.
  (on ? options.fma : options.intrinsics) = on;
  return options;
}

std::optional<int> parse_standard(std::string_view text) {
  for (const std::string_view prefix : {"c++", "gnu++"}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  const auto year = parse_number<int>(text);
  const bool known =
      year && (*year == 11 || *year == 14 || *year == 17 || *year == 20 || *year == 23);
  return known ? year : std::nullopt;
}

void set_macro(Macros& macros, const std::string& name, std::optional<std::string> value) {
  const std::string bare = name.substr(0, name.find('('));
  macros.erase(bare);
  macros.erase(macros.lower_bound(bare + '('), macros.lower_bound(bare + ')'));
  macros[name] = std::move(value);
}

bool is_macro_name(std::string_view text) {
  return is_identifier(text.substr(0, text.find('('))) && is_balanced(text);
}

void add_define(std::string_view text, Options& options) {
  const size_t equals = text.find('=');
  set_macro(options.defines, std::string(text.substr(0, equals)),
            std::string(equals == std::string_view::npos ? "1" : text.substr(equals + 1)));
}

}  // namespace kernpack::compiler
