#include "manifest/nvcc_flags.hpp"

#include <algorithm>

#include "base/settings.hpp"
#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Problem = FlagProblem::Kind;

bool is_one_of(const Flag& flag, std::string_view names) {
  return !flag.name.empty() && contains(concat(' ', names, ' '), concat(' ', flag.name, ' '));
}

constexpr std::string_view chooses_outputs =
    "c dc dw dlink dlto lto ptx cubin fatbin ltoir cuda optix-ir E M MM o rdc compress-mode";
/// They concern host code, or files that a unit does not make.
constexpr std::string_view without_effect =
    "g x Xfatbin no-compress Xlinker Xnvlink Xarchive L l shared cudart cudadevrt keep keep-dir "
    "save-temps odir objtemp MD MMD MF MT MP time frandom-seed";

/// Gathers -arch, -code and -gencode, which mean something only together.
class ArchitectureFlags {
 public:
  void add(const Flag& flag) {
    if (flag.name == "arch") arch_ = *flag.value;
    if (flag.name == "code") codes_ += ',' + *flag.value;
    if (flag.name != "gencode") return;
    // Each reads arch=A,code=B or arch=A,code=[B,C], and a comma may join several.
    const std::string text = replace_all(*flag.value, "arch=", ";");
    for (const std::string_view each : split(text, ';')) {
      const size_t comma = std::min(each.find(','), each.size());
      add_pair(each.substr(0, comma), replace_all(std::string(each.substr(comma)), "code=", ""));
    }
  }

  List finish() && {
    if (!arch_.empty()) add_pair(arch_, codes_);
    return std::move(found_);
  }

 private:
  /// What follows sm_, compute_ or lto_.
  static std::string_view number_of(std::string_view name) {
    return name.substr(name.find('_') + 1);
  }

  void add_pair(std::string_view arch, std::string codes) {
    std::erase_if(codes, [](char c) { return !is_word_character(c) && c != ','; });
    const std::string number(number_of(arch));
    if (codes.empty()) found_.push_back(number + (arch.starts_with("compute_") ? "-virtual" : ""));
    for (const std::string_view code : split(codes, ',')) {
      // Machine code for a later device than the source is compiled for takes PTX here.
      const bool real = code.starts_with("sm_") && number_of(code) == number;
      found_.push_back(number + (real ? "-real" : code.starts_with("compute_") ? "-virtual" : ""));
    }
  }

  std::string arch_, codes_;
  List found_;
};

/// nvcc would make nonsense of a comma in `-DPAIR=Pair<int,int>`, so there it separates nothing.
void add_defines(const std::string& list, Options& options) {
  const List items = list_items(list);
  const bool sound = std::ranges::all_of(
      items, [](const std::string& item) { return is_macro_name(item.substr(0, item.find('='))); });
  for (const std::string& item : sound ? items : List{list}) add_define(item, options);
}

/// A header that is forced on the host compiler must see the unit's macros like any other.
void add_host_flags(const Flag& flag, Options& options) {
  const List words = shell_words(join(list_items(*flag.value), " "));
  if (words.size() == 2 && words[0] == "-include") {
    options.pre_includes.push_back(words[1]);
  } else {
    options.nvcc_flags.push_back(flag.word);
  }
}

List* paths_of(const Flag& flag, Options& options) {
  if (flag.name == "I") return &options.include_dirs;
  if (flag.name == "isystem") return &options.system_include_dirs;
  return flag.name == "include" ? &options.pre_includes : nullptr;
}

Switch* math_option_of(const Flag& flag, Options& options) {
  if (flag.name == "ftz") return &options.ftz;
  if (flag.name == "prec-div") return &options.prec_div;
  if (flag.name == "prec-sqrt") return &options.prec_sqrt;
  return flag.name == "fmad" ? &options.fma : nullptr;
}

/// These two give what is wrong with the flag, or "".
std::string absorb_valued(const Flag& flag, Options& options) {
  const std::string& value = *flag.value;
  if (Switch* const math = math_option_of(flag, options)) {
    *math = parse_flag(value);
    if (!*math) return concat('-', flag.name, " takes true or false");
  } else if (List* const paths = paths_of(flag, options)) {
    std::ranges::copy(list_paths(value), std::back_inserter(*paths));
  } else if (flag.name == "maxrregcount") {
    options.max_registers = parse_number<int>(value);
    const int given = options.max_registers.value_or(0);
    if (given < fewest_registers || given > most_registers) return "-maxrregcount takes 16 to 255";
  } else if (flag.name == "std") {
    options.standard = parse_standard(value);
    if (!options.standard) return concat("unknown C++ standard '", value, "'");
  } else if (flag.name == "Xptxas") {
    std::ranges::copy(shell_words(join(list_items(value), " ")),
                      std::back_inserter(options.ptxas_flags));
  } else if (flag.name == "D") {
    add_defines(value, options);
  } else if (flag.name == "U") {
    for (const std::string& name : list_items(value)) set_macro(options.defines, name, {});
  } else if (flag.name == "Xcompiler") {
    add_host_flags(flag, options);
  } else if (flag.name == "dopt") {
    options.opt = 3;
  } else if (flag.name == "optf") {
    return "options files name each other too deeply";
  } else {
    options.nvcc_flags.push_back(flag.word);
  }
  return "";
}

std::string absorb(const Flag& flag, Flags& into) {
  if (is_one_of(flag, without_effect)) return "";
  if (flag.value) return absorb_valued(flag, into.stated);
  if (flag.name == "use_fast_math") {
    into.fast_math = true;
  } else if (flag.name == "G") {
    into.stated.debug = true;
  } else if (flag.name == "lineinfo") {
    into.stated.lineinfo = true;
  } else if (flag.name != "Werror") {
    into.stated.nvcc_flags.push_back(flag.word);
  }
  return "";
}

}  // namespace

Options Flags::options() const {
  Options all;
  if (fast_math) {
    all = compiler::fast_math(true);
    all.intrinsics = true;
  }
  all.merge(stated);
  return all;
}

Flags read_flags(const List& words, const OptionsFiles& files) {
  Flags flags;
  ArchitectureFlags architectures;
  for (const Flag& flag : parse_flags(words, files)) {
    const auto reserve = [&](Problem kind, const char* key) {
      flags.problems.push_back(
          {flag.position, concat("'", flag.word, "' is not allowed here; use `", key, '`'), kind});
    };
    if (is_one_of(flag, "arch code gencode")) {
      architectures.add(flag);
      reserve(Problem::chooses_architectures, "architectures");
    } else if (is_one_of(flag, chooses_outputs)) {
      reserve(Problem::chooses_outputs, "forms");
    } else if (std::string problem = absorb(flag, flags); !problem.empty()) {
      flags.problems.push_back({flag.position, std::move(problem)});
    }
  }
  flags.architectures = std::move(architectures).finish();
  return flags;
}

List implied_ptxas_flags(const List& nvcc_flags) {
  List implied;
  for (const Flag& flag : parse_flags(nvcc_flags, {})) {
    if (flag.name == "res-usage") implied.emplace_back("-v");
    if (flag.name == "w") implied.emplace_back("-w");
    if (flag.name == "Werror" && contains(flag.value.value_or(""), "all-warnings"))
      implied.emplace_back("-Werror");
    if (is_one_of(flag, "Ofc device-stack-protector sanitize")) implied.push_back(flag.word);
  }
  return implied;
}

}  // namespace kernpack::compiler
