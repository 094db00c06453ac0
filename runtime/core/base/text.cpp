#include "base/text.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <span>

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

/// A longer one is never compared.
constexpr size_t longest_name = 64;

/// Insertions, deletions, changes and swaps of neighbours, ignoring case.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  std::array<std::array<std::uint8_t, longest_name + 1>, longest_name + 1> cost = {};
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        cost[i][j] = std::min<int>(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string text_parts::to_text(const Kind* kinds, std::initializer_list<Word> words) {
  std::string text;
  for (const Word word : words) {
    switch (*kinds++) {
      case Kind::c_string:
        text += word.c_string;
        break;
      case Kind::string:
        text += *word.string;
        break;
      case Kind::view:
        text += *word.view;
        break;
      case Kind::character:
        text += static_cast<char>(word.number);
        break;
      case Kind::signed_number:
        text += std::to_string(static_cast<std::int64_t>(word.number));
        break;
      case Kind::unsigned_number:
        text += std::to_string(word.number);
        break;
    }
  }
  return text;
}

void throw_error(ErrorCode code, std::string_view cause) { throw_error(code, cause, {}); }

void throw_error(ErrorCode code, std::string_view cause, std::string_view remedy,
                 std::string_view log) {
  throw Error(code, std::string(cause), std::string(remedy), std::string(log));
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_character);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> runs;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) runs.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return runs;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

std::string did_you_mean(std::string_view given, const std::vector<std::string>& names) {
  constexpr size_t most_names = 1000;
  if (given.size() > longest_name) return {};
  const std::string* best = nullptr;
  size_t best_distance = (given.size() + 2) / 3 + 1;
  for (const std::string& name : std::span(names).first(std::min(names.size(), most_names))) {
    if (name.size() > longest_name) continue;
    const size_t distance = edit_distance(given, name);
    if (distance < best_distance && distance < std::max(given.size(), name.size())) {
      best = &name;
      best_distance = distance;
    }
  }
  return best != nullptr ? concat("; did you mean '", *best, "'?") : "";
}

std::string unknown_name(std::string_view what, std::string_view given, std::string_view where,
                         const std::vector<std::string>& valid) {
  constexpr size_t most_listed = 40;
  const std::string hint = did_you_mean(given, valid);
  std::string text = concat("unknown ", what, " '", given, "'", where.empty() ? "" : " ", where,
                            hint.empty() ? "." : hint);
  if (valid.empty()) return text + " There are none.";
  text += " Valid: " + join(std::span(valid).first(std::min(valid.size(), most_listed)));
  return valid.size() > most_listed ? concat(text, " and ", valid.size() - most_listed, " more")
                                    : text;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
