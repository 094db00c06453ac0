#include "base/settings.hpp"

#include <algorithm>
#include <cctype>

#include <kernpack/error.hpp>

#include "base/system.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

[[noreturn]] void refuse(const char* name, std::string_view expected) {
  throw Error(ErrorCode::invalid_argument,
              concat(name, " is '", environment(name), "', but must be ", expected));
}

}  // namespace

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::optional<bool> parse_flag(std::string_view text) {
  return text == "0" || text == "1" ? text == "1" : parse_boolean(text);
}

std::optional<Form> parse_form(std::string_view text) {
  for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
    if (lower_case(text) == name_of(form)) return form;
  }
  return std::nullopt;
}

bool flag_setting(const char* name) {
  const std::string value = environment(name);
  if (value.empty()) return false;
  if (const auto flag = parse_flag(value)) return *flag;
  refuse(name, "1 or 0");
}

std::optional<LogLevel> log_setting() {
  const std::string value = lower_case(environment("KERNPACK_LOG"));
  if (value == "none" || parse_flag(value) == false) return std::nullopt;
  if (value.empty() || value.starts_with("warn")) return LogLevel::warning;
  return value == "debug" ? LogLevel::debug : LogLevel::info;
}

std::optional<Form> form_setting() {
  const std::string value = environment("KERNPACK_FORM");
  const auto form = parse_form(value);
  if (!form && !value.empty()) refuse("KERNPACK_FORM", "lto, ptx or cubin");
  return form;
}

std::uint64_t cache_size_setting() {
  const std::string value = lower_case(environment("KERNPACK_CACHE_SIZE"));
  if (value.empty()) return 1ULL << 30U;
  const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  const auto number = parse_number<std::uint64_t>(value.substr(0, digits));
  const std::string unit(trim(std::string_view(value).substr(digits)));
  unsigned shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (matches && number && *number <= UINT64_MAX >> shift) return *number << shift;
    shift += 10;
  }
  refuse("KERNPACK_CACHE_SIZE", "a size such as 0, 500M or 2G");
}

std::string cache_folder_setting() {
  if (auto folder = environment("KERNPACK_CACHE_DIR"); !folder.empty()) return folder;
  if (const auto base = environment("XDG_CACHE_HOME"); !base.empty()) return base + "/kernpack";
  const std::string home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/kernpack";
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
