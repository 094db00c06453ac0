// Passes values between the compiler's own steps, as CBOR. Digests of it reach symbols and
// tuning results, so a change to the encoding voids those.
#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "manifest/diagnostics.hpp"
#include "manifest/options.hpp"
#include "manifest/triton_spec.hpp"

// NOLINTBEGIN(readability-identifier-naming): the library's name
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& from) { to = from ? json(*from) : json(); }
  static void from_json(const json& from, std::optional<T>& to) {
    to = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
};
// NOLINTEND(readability-identifier-naming)

namespace kernpack::compiler {

using Json = nlohmann::json;

void to_json(Json& to, const Text& from);
void from_json(const Json& from, Text& to);
void to_json(Json& to, const Options& from);
void from_json(const Json& from, Options& to);
void to_json(Json& to, const TritonSpec& from);
void from_json(const Json& from, TritonSpec& to);

/// For bytes that are no text.
Json binary_json(const std::string& bytes);
std::string bytes_in(const Json& binary);

std::string encode(const Json& value);
Json decode(std::string_view bytes);

/// Equal for equal values, wherever their Texts stand in the manifest.
std::uint64_t digest_of(Json value);

}  // namespace kernpack::compiler
