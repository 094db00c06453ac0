#include "manifest/nvcc_flags.hpp"

#include <algorithm>

#include "base/settings.hpp"
#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// One flag of nvcc, in any of its spellings: `-name=value`, `--name value`, `-Dvalue`.
class FlagCursor {
 public:
  explicit FlagCursor(const std::vector<std::string>& flags) : flags_(flags) {}

  [[nodiscard]] bool done() const { return position_ >= flags_.size(); }
  [[nodiscard]] size_t position() const { return position_; }
  const std::string& take() { return flags_[position_++]; }

  /// Takes the flag if it has one of these names.
  bool take_switch(std::initializer_list<std::string_view> names) {
    const bool found = std::ranges::find(names, bare()) != names.end();
    position_ += found ? 1 : 0;
    return found;
  }

  /// Takes the flag and its value if it has one of these names.
  std::optional<std::string> take_value(std::initializer_list<std::string_view> names) {
    const std::string_view flag = bare();
    for (const std::string_view name : names) {
      if (!flag.starts_with(name)) continue;
      const std::string_view rest = flag.substr(name.size());
      if (!rest.empty() && rest[0] != '=' && name.size() > 1) continue;
      ++position_;
      if (rest.empty()) return done() ? "" : take();
      return std::string(rest.substr(rest[0] == '=' ? 1 : 0));
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::string_view bare() const {
    const std::string_view flag = flags_[position_];
    if (!flag.starts_with('-')) return {};
    return flag.substr(flag.starts_with("--") ? 2 : 1);
  }

  const std::vector<std::string>& flags_;
  size_t position_ = 0;
};

/// These give nothing if the flag is not theirs, and else what is wrong with it, or "".
std::optional<std::string> absorb_math(FlagCursor& cursor, Options& stated) {
  const std::pair<std::string_view, Switch Options::*> flags[] = {
      {"ftz", &Options::ftz},
      {"prec-div", &Options::prec_div},
      {"prec-sqrt", &Options::prec_sqrt},
      {"fmad", &Options::fma}};
  for (const auto& [name, field] : flags) {
    const auto value = cursor.take_value({name});
    if (!value) continue;
    stated.*field = parse_flag(*value);
    return stated.*field ? "" : concat('-', name, " takes true or false");
  }
  return std::nullopt;
}

std::optional<std::string> absorb_valued(FlagCursor& cursor, Options& options) {
  if (const auto count = cursor.take_value({"maxrregcount"})) {
    options.max_registers = parse_number<int>(*count);
    const int given = options.max_registers.value_or(0);
    return given >= fewest_registers && given <= most_registers ? ""
                                                                : "-maxrregcount takes 16 to 255";
  }
  if (const auto standard = cursor.take_value({"std"})) {
    options.standard = parse_standard(*standard);
    return options.standard ? "" : concat("unknown C++ standard '", *standard, "'");
  }
  if (const auto list = cursor.take_value({"Xptxas", "ptxas-options"})) {
    const std::string words = replace_all(*list, " ", ",");
    for (const auto flag : split(words, ',')) options.ptxas_flags.emplace_back(flag);
  } else if (const auto define = cursor.take_value({"D", "define-macro"})) {
    add_define(*define, options);
  } else if (const auto folder =
                 cursor.take_value({"I", "include-path", "isystem", "system-include"})) {
    options.include_dirs.push_back(*folder);
  } else if (const auto host = cursor.take_value({"Xcompiler", "compiler-options"})) {
    options.nvcc_flags.push_back("-Xcompiler=" + *host);
  } else if (const auto front = cursor.take_value({"Xcudafe"})) {
    options.nvcc_flags.push_back("-Xcudafe=" + *front);
  } else if (cursor.take_value({"dopt"})) {
    options.opt = 3;
  } else {
    return std::nullopt;
  }
  return "";
}

}  // namespace

std::vector<FlagProblem> absorb_flags(const std::vector<std::string>& flags, Options& options) {
  std::vector<FlagProblem> problems;
  // A flag for one math option overrides --use_fast_math, wherever it stands.
  Options stated;
  for (FlagCursor cursor(flags); !cursor.done();) {
    const size_t position = cursor.position();
    std::optional<std::string> problem = absorb_math(cursor, stated);
    if (!problem) problem = absorb_valued(cursor, options);
    if (problem) {
      if (!problem->empty()) problems.push_back({position, *problem});
    } else if (cursor.take_switch({"use_fast_math"})) {
      options.merge(fast_math(true));
      options.intrinsics = true;
    } else if (cursor.take_switch({"G", "device-debug"})) {
      options.debug = true;
    } else if (cursor.take_switch({"lineinfo", "generate-line-info"})) {
      options.lineinfo = true;
    } else if (cursor.take_value(
                   {"arch", "gpu-architecture", "code", "gpu-code", "gencode", "generate-code"})) {
      problems.push_back(
          {position, concat("'", flags[position], "' is not allowed here; use `architectures`"),
           true});
    } else if (cursor.take_value(
                   {"rdc", "relocatable-device-code", "output-file", "compress-mode"}) ||
               cursor.take_switch(
                   {"c", "dc", "dlto", "lto", "ptx", "cubin", "fatbin", "ltoir", "o"})) {
      problems.push_back(
          {position, concat("'", flags[position], "' is not allowed here; use `forms`"), true});
    } else {
      options.nvcc_flags.push_back(cursor.take());
    }
  }
  options.merge(stated);
  return problems;
}

}  // namespace kernpack::compiler
