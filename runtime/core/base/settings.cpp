#include "base/settings.hpp"

#include <algorithm>
#include <cctype>

#include <kernpack/error.hpp>

#include "base/background.hpp"
#include "base/lists.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constinit Mutex settings_mutex;

/// Needs the lock. Never destroyed, since static destructors may launch kernels.
Settings& configured() {
  static auto* const settings = new Settings;
  return *settings;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<std::string> parse_path(std::string_view text) { return std::string(text); }

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = parse_number<std::uint64_t>(text.substr(0, digits));
  const std::string unit = lower_case(trim(text.substr(digits)));
  unsigned shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (matches && number && *number <= UINT64_MAX >> shift) return *number << shift;
    shift += 10;
  }
  return std::nullopt;
}

std::optional<LogLevel> parse_level(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "none" || parse_flag(word) == false) return log_off;
  if (word.starts_with("warn")) return LogLevel::warning;
  if (word == "info") return LogLevel::info;
  return word == "debug" ? std::optional(LogLevel::debug) : std::nullopt;
}

template <class T>
void read_setting(std::optional<T>& field, std::string_view name, const std::string& text,
                  std::optional<T> (*parse)(std::string_view), const char* expected) {
  auto value = text.empty() ? std::nullopt : parse(text);
  if (!value && !text.empty()) {
    throw_error(ErrorCode::invalid_argument,
                concat(name, " is '", text, "', but must be ", expected));
  }
  field = std::move(value);
}

/// Calls `visit` with each field but the log's, its variable, its parser, and what that expects.
template <class Visit>
void for_each_setting(Settings& settings, const Visit& visit) {
  visit(settings.cache_dir, "KERNPACK_CACHE_DIR", parse_path, "");
  visit(settings.cache_size, "KERNPACK_CACHE_SIZE", parse_size, "a size such as 0, 500M or 2G");
  visit(settings.cache_shared, "KERNPACK_CACHE_SHARED", parse_flag, "1 or 0");
  visit(settings.nvjitlink, "KERNPACK_NVJITLINK", parse_path, "");
  visit(settings.no_link, "KERNPACK_NO_LINK", parse_flag, "1 or 0");
  visit(settings.form, "KERNPACK_FORM", parse_form, "lto, ptx, cubin or native");
  visit(settings.dump, "KERNPACK_DUMP", parse_path, "");
  visit(settings.tuning, "KERNPACK_TUNING", parse_path, "");
  visit(settings.record, "KERNPACK_RECORD", parse_path, "");
  visit(settings.record_data, "KERNPACK_RECORD_DATA", parse_size, "a size such as 0, 500M or 2G");
}

std::string users_cache() {
  // The XDG specification has a relative path ignored.
  if (const auto base = environment("XDG_CACHE_HOME"); base.starts_with('/'))
    return base + "/kernpack";
  const std::string home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/kernpack";
}

template <class T>
std::optional<T> configured_value(std::optional<T> Settings::* field) {
  const std::scoped_lock lock(settings_mutex);
  return configured().*field;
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
  for (const Form form : {Form::lto, Form::ptx, Form::cubin, Form::native}) {
    if (lower_case(text) == name_of(form)) return form;
  }
  return std::nullopt;
}

Form form_named(std::string_view text) {
  if (const auto form = parse_form(text)) return *form;
  throw_error(ErrorCode::invalid_argument,
              unknown_name("form", text, "", {form_names.begin(), form_names.end()}));
}

Settings current_settings() {
  std::unique_lock lock(settings_mutex);
  Settings settings = configured();
  lock.unlock();
  for_each_setting(settings, [](auto& field, const char* name, auto parse, const char* expected) {
    if (!field) read_setting(field, name, environment(name), parse, expected);
  });
  if (!settings.cache_dir) settings.cache_dir = users_cache();
  return settings;
}

std::string nvjitlink_setting() {
  return configured_value(&Settings::nvjitlink).value_or(environment("KERNPACK_NVJITLINK"));
}

LogLevel log_setting() {
  if (const auto level = configured_value(&Settings::log)) return *level;
  const std::string value = environment("KERNPACK_LOG");
  return value.empty() ? LogLevel::warning : parse_level(value).value_or(LogLevel::info);
}

void configure_by_name(std::string_view name, const std::string& text) {
  std::vector<std::string> names;
  const auto set = [&](auto& field, const char* own_name, auto parse, const char* expected) {
    add_text(names, own_name);
    if (name == own_name) read_setting(field, name, text, parse, expected);
  };
  const std::scoped_lock lock(settings_mutex);
  for_each_setting(configured(), set);
  set(configured().log, "KERNPACK_LOG", parse_level, "off, warning, info or debug");
  if (std::ranges::count(names, name) == 0)
    throw_error(ErrorCode::invalid_argument, unknown_name("setting", name, "", names));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail

void kernpack::KERNPACK_ABI::configure(const Settings& settings) {
  const std::scoped_lock lock(detail::settings_mutex);
  detail::configured() = settings;
}
