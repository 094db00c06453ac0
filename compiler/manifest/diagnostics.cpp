#include "manifest/diagnostics.hpp"

#include <algorithm>
#include <filesystem>

#include <kernpack/error.hpp>

#include "base/system.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

constexpr size_t max_files = 256;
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

std::string headed_report(const std::string& subject, std::string_view report) {
  return trim(report).empty() ? "" : concat(subject, ":\n", trim(report), '\n');
}

Diagnostics::Diagnostics(std::string path, std::string text) {
  add_text(std::move(path), std::move(text), max_manifest_bytes);
}

void Diagnostics::add_text(std::string path, std::string text, size_t most_bytes) {
  File& file = files_->emplace_back(File{std::move(path), ""});
  if (text.size() > most_bytes) {
    fail({.file = static_cast<int>(files_->size() - 1)},
         concat("the ", most_bytes == max_manifest_bytes ? "manifest" : "file",
                " is larger than the limit of ", most_bytes >> 20U, " MiB"));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    file.text += text[i] == '\r' ? '\n' : text[i];
  }
}

Diagnostics Diagnostics::of_file(const std::string& path) {
  return {path, read_file(path, max_manifest_bytes)};
}

Diagnostics Diagnostics::of_files(const std::vector<std::string>& paths) {
  Diagnostics diagnostics = of_file(paths.at(0));
  for (size_t i = 1; i < paths.size(); ++i)
    diagnostics.add_text(paths[i], read_file(paths[i], max_tuning_bytes), max_tuning_bytes);
  return diagnostics;
}

int Diagnostics::add_file(const Text& name, size_t most_bytes) {
  const fs::path found = fs::path(path(name.at.file)).parent_path() / name.value;
  std::error_code unknown;
  for (size_t i = 0; i < files_->size(); ++i) {
    if (fs::equivalent(found, (*files_)[i].path, unknown)) return static_cast<int>(i);
  }
  if (!fs::is_regular_file(found, unknown)) {
    fail(name.at, concat("there is no file '", found.string(), "'",
                         did_you_mean(found.filename().string(),
                                      folder_entries(fs::absolute(found).parent_path()))));
  }
  if (files_->size() == max_files) fail(name.at, "the manifest is past the limit of 256 files");
  add_text(found, read_file(found, most_bytes), most_bytes);
  return static_cast<int>(files_->size() - 1);
}

std::string Diagnostics::from_manifest(const Text& name, bool if_there) const {
  if (name.at.file == 0 || name.value.starts_with('/')) return name.value;
  const auto folder = [&](int file) {
    return fs::weakly_canonical(fs::absolute(path(file)).parent_path());
  };
  const fs::path beside = folder(name.at.file) / name.value;
  if (std::error_code unknown; if_there && !fs::exists(beside, unknown)) return name.value;
  return beside.lexically_relative(folder(0));
}

std::vector<std::string> Diagnostics::paths() const {
  std::vector<std::string> all;
  for (const File& file : *files_) all.push_back(file.path);
  return all;
}

void Diagnostics::error(Location at, const std::string& message) {
  if (messages_.emplace(at, "error: " + message).second && ++errors_ == max_errors) {
    throw Failure(concat(render(), path(), ": stopping after ", max_errors, " errors\n"));
  }
}

void Diagnostics::warning(Location at, const std::string& message) {
  if (messages_.size() < 2 * max_errors) messages_.emplace(at, "warning: " + message);
}

void Diagnostics::fail(Location at, const std::string& message) {
  error(at, message);
  throw Failure(render());
}

std::string_view Diagnostics::line(Location at) const {
  std::string_view rest = text(at.file);
  for (int number = at.line; number > 1 && !rest.empty(); --number) {
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
  }
  return rest.substr(0, rest.find('\n'));
}

std::string Diagnostics::render() const {
  std::string text = join(notes_, "");
  for (const auto& [at, message] : messages_) {
    const size_t end = std::min(message.find('\n'), message.size());
    text += concat(path(at.file), ':', at.line, ':', at.column, ": ", message.substr(0, end), '\n',
                   excerpt(line(at), at.column));
    if (end < message.size()) text += message.substr(end + 1) + '\n';
  }
  return text;
}

void Diagnostics::throw_if_errors() const {
  if (has_errors()) throw Failure(render());
}

}  // namespace kernpack::compiler
