#include <kernpack/architecture.hpp>

#include <kernpack/error.hpp>

#include "base/text.hpp"
#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI {

using detail::concat;

Architecture Architecture::parse(std::string_view text) {
  std::string_view rest = text;
  for (const std::string_view prefix : {"sm_", "compute_", "lto_"}) {
    if (rest.starts_with(prefix)) rest.remove_prefix(prefix.size());
  }
  Kind kind = Kind::plain;
  if (rest.ends_with('a')) kind = Kind::specific;
  if (rest.ends_with('f')) kind = Kind::family;
  std::string digits(rest.substr(0, rest.size() - (kind == Kind::plain ? 0 : 1)));
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  const auto number = detail::parse_number<int>(digits);
  if (!number || *number < 30 || *number > 999) {
    detail::throw_error(
        ErrorCode::invalid_argument,
        concat("'", text, "' is no architecture; write one like 75, 8.6, 90a or 120f"));
  }
  if (kind != Kind::plain && *number < (kind == Kind::family ? 100 : 90)) {
    detail::throw_error(ErrorCode::invalid_argument, concat("there is no architecture '", text,
                                                            "': a begins at 90, and f at 100"));
  }
  return {*number, kind};
}

std::string Architecture::name() const {
  if (kind == Kind::plain) return concat(number);
  return concat(number, kind == Kind::family ? 'f' : 'a');
}

Capability Capability::parse(std::string_view text) {
  return Architecture::parse(text).capability();
}

std::string Capability::name() const { return concat(major, '.', minor); }

std::string_view name_of(Form form) { return detail::form_names.at(static_cast<size_t>(form)); }

namespace detail {

std::optional<CudaVersion> CudaVersion::parse(std::string_view text) {
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const auto major = parse_number<std::uint8_t>(text.substr(0, dot));
  const auto minor = parse_number<std::uint8_t>(text.substr(dot + 1));
  if (!major || !minor) return std::nullopt;
  return CudaVersion{*major, *minor};
}

std::string CudaVersion::name() const { return concat(major, '.', minor); }

}  // namespace detail
}  // namespace kernpack::inline KERNPACK_ABI
