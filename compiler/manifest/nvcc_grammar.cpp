#include "manifest/nvcc_grammar.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// nvcc's flags that take a value, each as `short` or `short:long`.
constexpr std::string_view valued_flags =
    "o:output-file include:pre-include l:library D:define-macro U:undefine-macro I:include-path "
    "isystem:system-include L:library-path odir:output-directory ccbin:compiler-bindir "
    "arbin:archiver-binary cudart cudadevrt ldir:libdevice-directory target-dir:target-directory "
    "opt-info:optimization-info O:optimize Ofc:Ofast-compile dopt ftemplate-backtrace-limit "
    "ftemplate-depth x std m:machine Xcompiler:compiler-options Xlinker:linker-options "
    "Xarchive:archive-options Xptxas:ptxas-options Xnvlink:nvlink-options Xcudafe:cudafe-options "
    "Xcicc:cicc-options Xfatbin:fatbin-options static-global-template-stub "
    "device-entity-has-hidden-visibility t:threads split-compile split-compile-extended "
    "fdevice-time-trace keep-dir time run-args idp:input-drive-prefix "
    "ddp:dependency-drive-prefix dp:drive-prefix MF:dependency-output MT:dependency-target-name "
    "arch:gpu-architecture code:gpu-code gencode:generate-code rdc:relocatable-device-code "
    "e:entries maxrregcount ftz prec-div prec-sqrt fmad default-stream Werror diag-error "
    "diag-suppress diag-warn hls:host-linker-script brief-diag:brief-diagnostics "
    "jtd:jump-table-density device-stack-protector compress-mode frandom-seed sanitize "
    "optf:options-file";

/// The others that kernpack gives a meaning to, and that have two names.
constexpr std::string_view switches =
    "G:device-debug g:debug lineinfo:generate-line-info c:compile dc:device-c dw:device-w "
    "dlink:device-link dlto:dlink-time-opt E:preprocess M:generate-dependencies "
    "MM:generate-nonsystem-dependencies MD:generate-dependencies-with-compile "
    "MMD:generate-nonsystem-dependencies-with-compile MP:generate-dependency-targets "
    "objtemp:objdir-as-tempdir w:disable-warnings res-usage:resource-usage";

constexpr std::string_view warning_kinds =
    " all-warnings cross-execution-space-call reorder default-stream-launch missing-launch-bounds "
    "ext-lambda-captures-this deprecated-declarations ";

constexpr int deepest_options_file = 8;

std::optional<std::string_view> short_name(std::string_view table, std::string_view name) {
  for (const std::string_view entry : split(table, ' ')) {
    const auto names = split(entry, ':');
    if (names.front() == name || names.back() == name) return names.front();
  }
  return std::nullopt;
}

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// Splits at the separators outside double quotes. `escapes` says what becomes of a backslash.
enum class Escapes { none, kept, removed };

std::vector<std::string> split_outside_quotes(std::string_view text, bool (*separates)(char),
                                              Escapes escapes) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && escapes != Escapes::none && i + 1 < text.size()) {
      if (escapes == Escapes::kept) parts.back() += '\\';
      parts.back() += text[++i];
    } else if (!quoted && separates(text[i])) {
      parts.emplace_back();
    } else {
      quoted ^= text[i] == '"';
      parts.back() += text[i];
    }
  }
  for (std::string& part : parts) part = trim(part);
  std::erase(parts, "");
  return parts;
}

/// A file's words lose one level of escapes, and then the quotes that are not escaped.
std::vector<std::string> file_words(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string& word : split_outside_quotes(text, is_blank, Escapes::removed)) {
    std::string& plain = words.emplace_back();
    for (const char c : word) {
      if (c != '"' || plain.ends_with('\\')) plain += c;
    }
  }
  return words;
}

/// Reads the flag at `next`, and moves that past it.
Flag take_flag(const std::vector<std::string>& words, size_t& next) {
  const std::string& word = words[next++];
  if (!word.starts_with('-')) return {"", {}, word};
  const std::string_view bare = std::string_view(word).substr(word.starts_with("--") ? 2 : 1);
  const std::string_view spelled = bare.substr(0, bare.find('='));
  const auto name = short_name(valued_flags, spelled);
  if (!name && !bare.empty() && contains("DUIL", bare.substr(0, 1)))
    return {std::string(bare.substr(0, 1)), std::string(bare.substr(1)), word};
  if (!name) return {std::string(short_name(switches, bare).value_or(bare)), {}, word};

  const bool joined = spelled.size() < bare.size();
  const std::string value(joined                ? bare.substr(spelled.size() + 1)
                          : next < words.size() ? std::string_view(words[next])
                                                : "");
  // Projects give nvcc their host compiler's -Werror, which has no value or another one.
  if (name == "Werror" &&
      !contains(warning_kinds, concat(' ', value.substr(0, value.find(',')), ' ')))
    return {"Werror", {}, word};
  if (!joined) next = std::min(next + 1, words.size());
  return {std::string(*name), value, concat('-', *name, '=', value)};
}

void add_flags(const std::vector<std::string>& words, const OptionsFiles& files,
               std::optional<size_t> position, int depth, std::vector<Flag>& flags) {
  for (size_t next = 0; next < words.size();) {
    const size_t first = position.value_or(next);
    Flag flag = take_flag(words, next);
    flag.position = first;
    if (flag.name != "optf" || depth == deepest_options_file) {
      flags.push_back(std::move(flag));
      continue;
    }
    for (const std::string& path : list_paths(*flag.value)) {
      if (!flags.empty() && flags.back().name == "optf") return;
      add_flags(file_words(files(path, first)), files, first, depth + 1, flags);
    }
  }
}

bool is_comma(char c) { return c == ','; }

}  // namespace

std::vector<Flag> parse_flags(const std::vector<std::string>& words, const OptionsFiles& files) {
  std::vector<Flag> flags;
  add_flags(words, files, std::nullopt, 0, flags);
  return flags;
}

std::vector<std::string> list_items(std::string_view value) {
  return split_outside_quotes(value, is_comma, Escapes::removed);
}

std::vector<std::string> list_paths(std::string_view value) {
  std::vector<std::string> paths = split_outside_quotes(value, is_comma, Escapes::none);
  for (std::string& path : paths) std::erase(path, '"');
  return paths;
}

std::vector<std::string> environment_words(std::string_view text) {
  return split_outside_quotes(text, is_blank, Escapes::kept);
}

std::vector<std::string> shell_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool escapes = c == '\\' && quote != '\'' && i + 1 < text.size() &&
                         (quote == 0 || contains("\"\\$`", text.substr(i + 1, 1)));
    if (escapes) {
      words.back() += text[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && is_blank(c)) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace kernpack::compiler
