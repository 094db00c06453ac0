// The `options` of a package, kernel or slot, and of a build's flags.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "code/link_math.hpp"

namespace kernpack::compiler {

/// What an option belongs to.
enum class Scope {
  unit,
  /// A whole link, so the kernels of a module must agree on it.
  link,
  /// The same, and slots are compiled with their kernel's.
  math,
};

/// An option that nothing states has no value.
using Switch = std::optional<bool>;
using Number = std::optional<int>;
using List = std::vector<std::string>;
/// By name, with the parameters if it has any. One without a value is undefined, as by -U.
using Macros = std::map<std::string, std::optional<std::string>>;

/// Every option: its field, its key in a manifest, its type, its scope, its default, and the member
/// of OptionReader that reads it. Within one `options`, a later line here overrides an earlier one.
///
/// `intrinsics` is the part of --use_fast_math that replaces functions such as sinf.
#define KERNPACK_OPTIONS(X)                                            \
  X(nvcc_flags, "nvcc_flags", List, unit, {}, flags)                   \
  X(intrinsics, "fastmath", Switch, link, false, fast_math)            \
  X(ftz, "ftz", Switch, math, false, boolean)                          \
  X(prec_div, "prec_div", Switch, math, true, boolean)                 \
  X(prec_sqrt, "prec_sqrt", Switch, math, true, boolean)               \
  X(fma, "fma", Switch, math, true, boolean)                           \
  X(opt, "opt", Number, link, {}, level)                               \
  X(debug, "debug", Switch, link, false, boolean)                      \
  X(lineinfo, "lineinfo", Switch, link, false, boolean)                \
  X(max_registers, "max_registers", Number, link, {}, registers)       \
  X(standard, "std", Number, unit, 17, standard)                       \
  X(defines, "defines", Macros, unit, {}, macros)                      \
  X(include_dirs, "include_dirs", List, unit, {}, paths)               \
  X(system_include_dirs, "system_include_dirs", List, unit, {}, paths) \
  X(pre_includes, "pre_includes", List, unit, {}, paths)               \
  X(ptxas_flags, "ptxas_flags", List, link, {}, words)

/// What has been stated. Defaults come in only once every source of flags has been merged.
struct Options {
#define KERNPACK_FIELD(field, key, Type, scope, fallback, read) Type field = {};
  KERNPACK_OPTIONS(KERNPACK_FIELD)
#undef KERNPACK_FIELD

  /// Macros merge by name, lists append, and the rest replace.
  void merge(const Options& inner);
  /// Those of this scope and of the wider ones.
  [[nodiscard]] Options from_scope(Scope narrowest) const;
  /// Those that are left of them.
  [[nodiscard]] Options below_scope(Scope narrowest) const;
  /// These inside `outer`, which is the last source of flags, and the defaults for the rest.
  [[nodiscard]] Options resolved_inside(const Options& outer) const;
  /// Of resolved options.
  [[nodiscard]] detail::LinkMath math() const { return {*ftz, *prec_div, *prec_sqrt, *fma}; }

  auto operator<=>(const Options&) const = default;
};

template <class T>
struct Option {
  T Options::* field;
  const char* key;
  Scope scope;
  T fallback;
};

/// Calls `visit` with each Option.
template <class Visit>
void for_each_option(const Visit& visit) {
#define KERNPACK_VISIT(field, key, Type, scope, fallback, read) \
  visit(Option<Type>{&Options::field, key, Scope::scope, fallback});
  KERNPACK_OPTIONS(KERNPACK_VISIT)
#undef KERNPACK_VISIT
}

/// Whether two sets of options give a link the same. If the build's flags are not known, whether
/// some flags could make them.
bool agree_on_link(const Options& a, const Options& b, const std::optional<Options>& build);

/// What `fastmath` stands for.
Options fast_math(bool on);

inline constexpr int fewest_registers = 16;
inline constexpr int most_registers = 255;

/// Reads 17, c++17 or gnu++17.
std::optional<int> parse_standard(std::string_view text);

/// Replaces any macro of that name, whatever its parameters.
void set_macro(Macros& macros, const std::string& name, std::optional<std::string> value);
/// Whether the text is a name, perhaps with parameters.
bool is_macro_name(std::string_view text);
/// Reads NAME or NAME=VALUE.
void add_define(std::string_view text, Options& options);

}  // namespace kernpack::compiler
