// Takes in a caller's code, and refuses what is plainly none.
#include <kernpack/code.hpp>

#include <forward_list>

#include <kernpack/error.hpp>

#include "base/system.hpp"
#include "base/text.hpp"
#include "code/code_state.hpp"
#include "code/fatbin.hpp"
#include "code/ptx_slice.hpp"

namespace kernpack {

using namespace detail;

namespace {

using Kind = CodeState::Kind;

[[noreturn]] void refuse_code(std::string_view cause) {
  throw_error(ErrorCode::invalid_argument, cause);
}

/// Splits at the commas outside <>.
std::vector<std::string> names_in(std::string_view list) {
  std::vector<std::string> names(list.empty() ? 0 : 1);
  int depth = 0;
  for (const char c : list) {
    depth += c == '<' ? 1 : c == '>' ? -1 : 0;
    if (c == ',' && depth == 0) {
      names.emplace_back();
    } else if (c != ' ' || !names.back().empty()) {
      names.back() += c;
    }
  }
  return names;
}

void read_flags(const std::vector<std::string>& words, CodeState& code) {
  for (size_t next = 0; next < words.size();) {
    const std::string& word = words[next++];
    const bool is_short = word.size() > 2 && word[0] == '-' && contains("DUI", word.substr(1, 1));
    const size_t end = is_short ? 2 : std::min(word.find('='), word.size());
    const auto is = [name = concat(' ', word.substr(0, end), ' ')](std::string_view names) {
      return contains(names, name);
    };
    if (is(" -arch --gpu-architecture -rdc --relocatable-device-code -dlto --dlink-time-opt -G "
           "--device-debug -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad --fmad "
           "-use_fast_math --use_fast_math -maxrregcount --maxrregcount ")) {
      refuse_code(concat("'", word, "' is chosen by the kernel's manifest, for the whole link"));
    }
    if (!is(" -D --define-macro -U --undefine-macro -include --pre-include -I --include-path ")) {
      code.options.flags.push_back(word);
      continue;
    }
    if (end == word.size() && next == words.size()) refuse_code(word + " needs a value");
    std::string value =
        end == word.size() ? words[next++] : word.substr(end + (word[end] == '=' ? 1 : 0));
    if (is(" -I --include-path ")) {
      code.options.flags.push_back("-I" + value);
      code.reads_files = true;
    } else if (is(" -include --pre-include ")) {
      code.directives += concat("#include \"", value, "\"\n");
      code.reads_files |= contains(value, "/");
    } else {
      code.directives += concat("#undef ", value.substr(0, value.find_first_of("(=")), '\n');
      if (!contains(value, "=")) value += "=1";
      value[value.find('=')] = ' ';
      if (is(" -D --define-macro ")) code.directives += concat("#define ", value, '\n');
    }
  }
}

void take_in(CodeState& code, const std::vector<std::string>& flags) {
  if (code.bytes.empty()) refuse_code("it is empty");
  for (const std::string& name : code.functions) {
    if (code.kind != Kind::source && !is_identifier(name))
      refuse_code(concat("'", name, "' is no C symbol"));
  }
  if (code.kind == Kind::source) read_flags(flags, code);
  if (code.kind == Kind::fatbin) read_fatbin(code.bytes);
  if (code.kind == Kind::ptx) {
    const PtxModule module(code.bytes);
    code.leaf = is_leaf(module, module.reach(visible_names(module)));
  }
}

/// Equal codes share one state, so that keeping any of them keeps their links. Gives the one with
/// this key, or else `made`, which then is that one.
std::shared_ptr<CodeState> living_code(Key key, const std::shared_ptr<CodeState>& made) {
  struct Living {
    Mutex mutex;
    std::forward_list<std::pair<Key, std::weak_ptr<CodeState>>> codes;
  };
  static Living& living = *new Living;
  const std::scoped_lock lock(living.mutex);
  for (const auto& [own, code] : living.codes) {
    if (auto known = own == key ? code.lock() : nullptr) return known;
  }
  living.codes.remove_if([](const auto& each) { return each.second.expired(); });
  if (made) living.codes.emplace_front(key, made);
  return made;
}

std::shared_ptr<CodeState> make_code(Kind kind, std::string bytes, const std::string& function,
                                     SourceOptions options = {}) {
  KeyBuilder key;
  key.add(static_cast<int>(kind)).add(key_of(bytes)).add(function).add(options.flags.size());
  for (const std::string& flag : options.flags) key.add(flag);
  for (const auto& [name, text] : options.headers) key.add(name).add(key_of(text));
  const Key identity = key.key();
  if (auto known = living_code(identity, nullptr)) return known;
  const auto code = std::make_shared<CodeState>();
  code->key = identity;
  code->kind = kind;
  code->bytes = std::move(bytes);
  if (kind == Kind::source && code->bytes.starts_with("\xEF\xBB\xBF")) code->bytes.erase(0, 3);
  code->functions = names_in(function);
  code->options.headers = std::move(options.headers);
  try {
    take_in(*code, options.flags);
  } catch (const Error& error) {
    refuse_code("cannot use the code for a slot: " + error.cause());
  }
  return living_code(identity, code);
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): they are part of the interface
Code Code::source(std::string text, std::string function) {
  return Code(make_code(Kind::source, std::move(text), function));
}

Code Code::source(std::string text, std::string function, SourceOptions options) {
  return Code(make_code(Kind::source, std::move(text), function, std::move(options)));
}

Code Code::ltoir(std::string bytes, std::string function) {
  return Code(make_code(Kind::ltoir, std::move(bytes), function));
}

Code Code::ptx(std::string text, std::string function) {
  return Code(make_code(Kind::ptx, std::move(text), function));
}

Code Code::fatbin(std::string bytes, std::string function) {
  return Code(make_code(Kind::fatbin, std::move(bytes), function));
}

Code Code::file(const std::string& path, std::string function) {
  return file(path, std::move(function), {});
}

Code Code::file(const std::string& path, std::string function, SourceOptions options) {
  constexpr std::pair<std::string_view, Kind> endings[] = {
      {".cu", Kind::source},  {".cuh", Kind::source},   {".h", Kind::source},
      {".hpp", Kind::source}, {".cpp", Kind::source},   {".ltoir", Kind::ltoir},
      {".ptx", Kind::ptx},    {".fatbin", Kind::fatbin}};
  for (const auto& [ending, kind] : endings) {
    if (ending_of(path) != ending) continue;
    return Code(make_code(kind, read_file(path), function, std::move(options)));
  }
  throw_error(ErrorCode::invalid_argument,
              concat("cannot use '", path,
                     "' for a slot: it is no .cu, .cuh, .cpp, .h, .hpp, .ltoir, .ptx or .fatbin"));
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace kernpack
