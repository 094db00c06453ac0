#include "facts/architecture_tests.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "base/text.hpp"
#include "facts/c_tokens.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using TargetKind = Architecture::Kind;
using TokenList = std::vector<std::string_view>;

/// With the words of directives, and without parentheses.
TokenList words_of(std::string_view text) {
  TokenList words;
  CTokens tokens(text);
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    for (const std::string_view word :
         token[0] == '#' ? c_tokens_of(token.substr(1)) : TokenList{token}) {
      if (word != "(" && word != ")" && word != "\\") words.push_back(word);
    }
  }
  return words;
}

class TestFinder {
 public:
  void learn_macros(const TokenList& words) {
    for (size_t i = 0; i + 2 < words.size(); ++i) {
      if (words[i] == "define") macros_.emplace(words[i + 1], words[i + 2]);
    }
  }

  /// The architecture that the word at `at` tests for, with its neighbours.
  [[nodiscard]] std::optional<Architecture> test_at(const TokenList& words, size_t at) const {
    const std::string_view word = resolved(words[at]);
    if (at > 0 && words[at - 1] == "define") return std::nullopt;
    for (const auto& [prefix, kind] : {std::pair("__CUDA_ARCH_FEAT_SM", TargetKind::specific),
                                       {"NV_HAS_FEATURE_SM_", TargetKind::specific},
                                       {"NV_PROVIDES_SM_", TargetKind::plain},
                                       {"NV_IS_EXACTLY_SM_", TargetKind::plain}}) {
      if (!word.starts_with(prefix)) continue;
      const std::string_view rest = word.substr(std::string_view(prefix).size());
      const auto number = parse_number<int>(rest.substr(0, rest.find_first_not_of("0123456789")));
      return number ? std::optional(Architecture{*number, kind}) : std::nullopt;
    }
    if (word == "__CUDA_ARCH__") return comparison_at(words, at, TargetKind::plain);
    if (word == "__CUDA_ARCH_SPECIFIC__") return comparison_at(words, at, TargetKind::specific);
    if (word == "__CUDA_ARCH_FAMILY_SPECIFIC__")
      return comparison_at(words, at, TargetKind::family);
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::string_view resolved(std::string_view word) const {
    for (int depth = 0; depth < 4 && macros_.contains(word); ++depth) word = macros_.at(word);
    return word;
  }

  [[nodiscard]] std::optional<Architecture> comparison_at(const TokenList& words, size_t at,
                                                          TargetKind kind) const {
    const auto is_sign = [&](size_t i) { return i < words.size() && contains("<>=!", words[i]); };
    for (const size_t step : {size_t{1}, SIZE_MAX}) {
      std::string sign;
      size_t other = at + step;
      for (; is_sign(other); other += step) sign += words[other];
      if (sign.empty() || sign == "=" || other >= words.size()) continue;
      const std::string_view digits = resolved(words[other]);
      const auto value = parse_number<int>(digits.substr(0, digits.find_first_of("uUlL")));
      if (!value || *value < 300 || *value > 9990) continue;
      // `> 890` and `<= 890` part the devices just above that number.
      const bool above = step == 1 ? sign == ">" || sign == "<=" : sign == "<" || sign == "=>";
      return Architecture{(*value + (above ? 10 : 9)) / 10, kind};
    }
    return std::nullopt;
  }

  std::map<std::string_view, std::string_view> macros_;
};

}  // namespace

ArchitectureTests find_architecture_tests(const std::map<std::string, std::string>& files) {
  ArchitectureTests tests;
  if (std::ranges::none_of(files, [](const auto& file) {
        return contains(file.second, "__CUDA_ARCH") || contains(file.second, "_SM_");
      })) {
    return tests;
  }
  TestFinder finder;
  std::map<std::string_view, TokenList> words;
  for (const auto& [name, text] : files) finder.learn_macros(words[name] = words_of(text));
  for (const auto& [name, text] : files) {
    const TokenList& own = words[name];
    for (size_t at = 0; at < own.size(); ++at) {
      const auto tested = finder.test_at(own, at);
      if (!tested || tests.contains(tested->name())) continue;
      const auto line = std::count(text.data(), own[at].begin(), '\n') + 1;
      tests[tested->name()] = concat(name, ':', line);
    }
  }
  return tests;
}

}  // namespace kernpack::compiler
