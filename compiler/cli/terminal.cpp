#include "cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/system.hpp"
#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::string_view erase_line = "\r\033[K";

bool on_terminal() { return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

void write_to(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace

void print(std::string_view text) {
  write_to(stdout, text);
  if (std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the standard output");
  }
}

void print_diagnostics(std::string_view text) {
  if (text.empty()) return;
  std::string shown(text);
  if (on_terminal() && environment("NO_COLOR").empty()) {
    shown = replace_all(shown, ": error:", ": \033[1;31merror:\033[0m");
    shown = replace_all(shown, ": warning:", ": \033[1;35mwarning:\033[0m");
  }
  write_to(stderr, concat(on_terminal() ? erase_line : "", shown));
}

std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += row[i] + std::string(widths[i] - row[i].size() + 2, ' ');
    text += concat(indent, line.substr(0, line.find_last_not_of(' ') + 1), '\n');
  }
  return text;
}

std::string grouped(std::uint64_t number) {
  std::string digits = concat(number);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return concat(grouped(number), ' ', noun, number == 1 ? "" : "s");
}

void Progress::begin(std::string_view work, size_t total) {
  const std::scoped_lock lock(mutex_);
  ++begun_;
  const std::string count = concat('[', begun_, '/', std::max(total, begun_), "] ");
  const auto now = std::chrono::steady_clock::now();
  if (on_terminal()) {
    write_to(stderr, concat(erase_line, count, work.substr(0, 60)));
  } else if (logs_ && now >= next_line_) {
    write_to(stderr, concat(count, work, '\n'));
    next_line_ = now + std::chrono::seconds(5);
  }
}

Progress::~Progress() {
  if (begun_ > 0 && on_terminal()) write_to(stderr, erase_line);
}

}  // namespace kernpack::compiler
