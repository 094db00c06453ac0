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
    throw Error(ErrorCode::invalid_argument,
                concat("'", text, "' is no architecture; write one like 75, 8.6, 90a or 120f"));
  }
  if (kind != Kind::plain && *number < (kind == Kind::family ? 100 : 90)) {
    throw Error(ErrorCode::invalid_argument,
                concat("there is no architecture '", text, "': a begins at 90, and f at 100"));
  }
  return {*number, kind};
}

std::string Architecture::name() const {
  if (kind == Kind::plain) return concat(number);
  return concat(number, kind == Kind::family ? 'f' : 'a');
}

bool Architecture::serves(Capability device) const {
  if (kind == Kind::plain) return device.number() >= number;
  return runs_on(device);
}

bool Architecture::runs_on(Capability device) const {
  // 10.1 is CUDA 12's name for 11.0, and belongs to no family but its own.
  if (kind == Kind::specific || number == 101 || device.number() == 101) {
    return device.number() == number;
  }
  return device.major == number / 10 && device.number() >= number;
}

Capability Capability::parse(std::string_view text) {
  return Architecture::parse(text).capability();
}

std::string Capability::name() const { return concat(major, '.', minor); }

std::string_view name_of(Form form) {
  if (form == Form::lto) return "lto";
  return form == Form::ptx ? "ptx" : "cubin";
}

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

bool more_specific(Architecture a, Architecture b) {
  return a.kind != b.kind ? a.kind > b.kind : a.number > b.number;
}

Architecture link_target(Architecture code, Capability device) {
  const bool plain = code.kind == Architecture::Kind::plain;
  return {device.number(), plain ? Architecture::Kind::plain : Architecture::Kind::specific};
}

std::string devices_served(Architecture architecture) {
  const std::string first = architecture.capability().name();
  if (architecture.kind == Architecture::Kind::specific) return first + " alone";
  if (architecture.kind == Architecture::Kind::plain) return first + " and later";
  const std::string family = concat("the ", architecture.number / 10, ".x family");
  return architecture.number % 10 == 0 ? family : concat(family, " from ", first);
}

std::vector<Capability> known_devices(CudaVersion toolkit) {
  if (toolkit.major >= 13) {
    return {{7, 5}, {8, 0},  {8, 6},  {8, 7},  {8, 8},  {8, 9},
            {9, 0}, {10, 0}, {10, 3}, {11, 0}, {12, 0}, {12, 1}};
  }
  return {{5, 0}, {5, 2}, {5, 3}, {6, 0}, {6, 1},  {6, 2},  {7, 0},  {7, 2},  {7, 5}, {8, 0},
          {8, 6}, {8, 7}, {8, 9}, {9, 0}, {10, 0}, {10, 1}, {10, 3}, {12, 0}, {12, 1}};
}

}  // namespace detail
}  // namespace kernpack::inline KERNPACK_ABI
