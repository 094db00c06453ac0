// The settings of the process. They are read where a kernel is first used, and passed on from
// there.
#pragma once

#include <optional>
#include <string_view>

#include <kernpack/settings.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Reads true, yes, on and their opposites, in any case.
std::optional<bool> parse_boolean(std::string_view text);
/// The same, and 0 and 1.
std::optional<bool> parse_flag(std::string_view text);
std::optional<Form> parse_form(std::string_view text);
/// Throws, and lists the forms.
Form form_named(std::string_view text);

/// What the program has set, else what the environment says; a bad value there is an error. If
/// neither names the cache, it is in the user's.
Settings current_settings();
/// The one setting that the public Linker needs. Empty if nothing states it.
std::string nvjitlink_setting();
/// The most detailed level to print. Logging never throws, so an unknown value of
/// KERNPACK_LOG means `info`.
LogLevel log_setting();

/// Sets one field from text, by the name of its variable. Empty text removes its value.
void configure_by_name(std::string_view name, const std::string& text);

}  // namespace kernpack::inline KERNPACK_ABI::detail
