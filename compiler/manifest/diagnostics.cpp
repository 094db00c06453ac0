#include "manifest/diagnostics.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "base/system.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t max_manifest_bytes = 4U << 20U;
constexpr size_t max_errors = 200;

std::string excerpt(std::string_view line, size_t column) {
  constexpr size_t width = 120;
  const size_t skipped = column > width ? std::min(column - width / 2, line.size()) : 0;
  const std::string_view shown = line.substr(skipped, width + width / 2);
  if (trim(shown).empty() || contains(shown, std::string_view("\0", 1))) return {};
  const auto starts_character = [](char c) { return (static_cast<unsigned>(c) & 0xc0U) != 0x80U; };
  const auto indent =
      std::ranges::count_if(shown.substr(0, column - 1 - skipped), starts_character);
  return concat("    ", replace_all(std::string(shown), "\t", " "), "\n    ",
                std::string(indent, ' '), "^\n");
}

}  // namespace

Diagnostics::Diagnostics(std::string path, std::string text) : path_(std::move(path)) {
  if (text.size() > max_manifest_bytes) fail({}, "the manifest is larger than the limit of 4 MiB");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text_ += text[i] == '\r' ? '\n' : text[i];
  }
}

Diagnostics Diagnostics::of_file(const std::string& path) {
  return {path, read_file(path, max_manifest_bytes)};
}

void Diagnostics::error(Location at, const std::string& message) {
  if (messages_.emplace(at, "error: " + message).second && ++errors_ == max_errors) {
    throw Failure(concat(render(), path_, ": stopping after ", max_errors, " errors\n"));
  }
}

void Diagnostics::warning(Location at, const std::string& message) {
  if (messages_.size() < 2 * max_errors) messages_.emplace(at, "warning: " + message);
}

void Diagnostics::fail(Location at, const std::string& message) {
  error(at, message);
  throw Failure(render());
}

std::string_view Diagnostics::line(int number) const {
  std::string_view rest = text_;
  for (; number > 1 && !rest.empty(); --number) {
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
  return rest.substr(0, rest.find('\n'));
}

std::string Diagnostics::render() const {
  std::string text;
  for (const auto& [at, message] : messages_) {
    const size_t end = std::min(message.find('\n'), message.size());
    text += concat(path_, ':', at.line, ':', at.column, ": ", message.substr(0, end), '\n',
                   excerpt(line(at.line), at.column));
    if (end < message.size()) text += message.substr(end + 1) + '\n';
  }
  return text;
}

void Diagnostics::throw_if_errors() const {
  if (has_errors()) throw Failure(render());
}

}  // namespace kernpack::compiler
