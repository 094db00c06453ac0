// The KERNPACK_* environment variables. Each is read when it is needed; a bad value is an error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kernpack/architecture.hpp>
#include <kernpack/diagnostics.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Reads true, yes, on and their opposites, in any case.
std::optional<bool> parse_boolean(std::string_view text);
/// The same, and 0 and 1.
std::optional<bool> parse_flag(std::string_view text);
std::optional<Form> parse_form(std::string_view text);

/// False if the variable is not set.
bool flag_setting(const char* name);
/// KERNPACK_LOG: the most detailed level to print, if any. Logging never throws, so an unknown
/// value means `info`.
std::optional<LogLevel> log_setting();
/// KERNPACK_FORM.
std::optional<Form> form_setting();
/// KERNPACK_CACHE_SIZE, in bytes.
std::uint64_t cache_size_setting();
/// KERNPACK_CACHE_DIR, else a folder in the user's cache, else empty.
std::string cache_folder_setting();

}  // namespace kernpack::inline KERNPACK_ABI::detail
