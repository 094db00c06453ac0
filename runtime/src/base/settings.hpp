// The KERNPACK_* environment variables. Each is read when it is needed; a bad value is an error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kernpack/architecture.hpp>

namespace kernpack::detail {

/// Reads true, yes, on and their opposites, in any case.
std::optional<bool> parse_boolean(std::string_view text);
std::optional<Form> parse_form(std::string_view text);

/// False if the variable is not set.
bool flag_setting(const char* name);
/// KERNPACK_FORM.
std::optional<Form> form_setting();
/// KERNPACK_CACHE_SIZE, in bytes.
std::uint64_t cache_size_setting();
/// KERNPACK_CACHE_DIR, else a folder in the user's cache, else empty.
std::string cache_folder_setting();

}  // namespace kernpack::detail
