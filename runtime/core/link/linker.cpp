// The public Linker: checks what goes into a back end, and what comes out of it.
#include <kernpack/linker.hpp>

#include <algorithm>
#include <map>
#include <tuple>

#include <kernpack/error.hpp>

#include "base/background.hpp"
#include "base/settings.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "code/ptx.hpp"
#include "link/back_ends.hpp"

namespace kernpack {

using namespace detail;

namespace {

/// Checks lengths, which the linkers do not, and gives the strong definitions that can be seen.
std::vector<std::string> inspect(InputKind kind, const std::string& bytes) {
  std::vector<std::string> defined;
  if (bytes.empty()) throw_error(ErrorCode::invalid_argument, "it is empty");
  if (kind == InputKind::fatbin) read_fatbin(bytes);
  if (kind == InputKind::object) check_elf(bytes);
  if (kind == InputKind::ptx) {
    const PtxModule module(bytes);
    for (const PtxItem& item : module.items()) {
      const bool strong = item.linkage == PtxItem::Linkage::visible && item.defined();
      if (strong) defined.emplace_back(item.name);
    }
  }
  if (kind == InputKind::cubin) {
    const Cubin cubin = read_cubin(bytes);
    // nvJitLink would leave it out and report success.
    if (!cubin.relocatable) {
      throw_error(ErrorCode::invalid_argument, "it is already linked; compile it with -rdc=true");
    }
    for (const CubinSymbol& symbol : cubin.symbols) {
      if (symbol.defined && symbol.strong) defined.push_back(symbol.name);
    }
  }
  return defined;
}

/// Throws the cause of a failure as far as a log tells it, with symbols as C++ spells them.
[[noreturn]] void throw_failure(const std::string& log) {
  using Fault = WrongLink::Fault;
  constexpr std::tuple<std::string_view, Fault, std::string_view> phrases[] = {
      {"Unresolved extern function '", Fault::undefined, "nothing defines the function"},
      {"Unresolved extern variable '", Fault::undefined, "nothing defines the variable"},
      {"Undefined reference to '", Fault::undefined, "nothing defines"},
      {"Prototype doesn't match for '", Fault::mismatch, "two inputs disagree on the type of"},
      {"Linking globals named '", Fault::duplicate, "two inputs define"},
      {"Multiple definition of '", Fault::duplicate, "two inputs define"}};
  for (const auto& [phrase, fault, meaning] : phrases) {
    const size_t at = log.find(phrase);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = std::string_view(log).substr(at + phrase.size());
    throw WrongLink(fault, concat(meaning, " '", demangle(rest.substr(0, rest.find('\''))), "'"),
                    "", log);
  }
  throw_error(ErrorCode::link_failed, "the link failed", "", log);
}

/// Whether `name` holds the runs of `pattern` between its stars, in order.
bool matches(std::string_view name, std::string_view pattern) {
  for (const std::string_view run : split(pattern, '*')) {
    const size_t at = name.find(run);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + run.size());
  }
  return true;
}

std::vector<std::string> kernels_in(const std::string& result, bool is_ptx) {
  std::vector<std::string> kernels;
  if (is_ptx) {
    const PtxModule module(result);
    for (const PtxItem& item : module.items()) {
      if (item.kind == PtxItem::Kind::kernel && item.defined()) kernels.emplace_back(item.name);
    }
    return kernels;
  }
  for (const CubinSymbol& symbol : read_cubin(result).symbols) {
    if (symbol.kind == CubinSymbol::Kind::kernel && symbol.defined) kernels.push_back(symbol.name);
  }
  return kernels;
}

/// nvJitLink writes `.target sm_100` for 100f, which would refuse the family's instructions.
void restore_suffix(std::string& ptx, Architecture architecture) {
  const std::string plain = concat(".target sm_", architecture.number);
  const size_t at = ptx.find(plain);
  if (at == std::string::npos || is_word_character(ptx[at + plain.size()])) return;
  ptx.replace(at, plain.size(), ".target sm_" + architecture.name());
}

}  // namespace

std::optional<std::string_view> detail::performance_loss(std::string_view log) {
  constexpr std::string_view phrase = "Potential Performance Loss: ";
  const size_t at = log.find(phrase);
  if (at == std::string_view::npos) return std::nullopt;
  log.remove_prefix(at + phrase.size());
  return log.substr(0, log.find('\n'));
}

struct Linker::State {
  LinkOptions options;
  std::optional<NvidiaLibrary> nvjitlink;
  std::vector<LinkInput> inputs;
  /// Each strong symbol, and the input that defines it.
  std::map<std::string, std::string> definitions;
  LinkOutcome outcome;

  LinkOutcome run(bool to_ptx) {
    if (options.back_end == LinkBackEnd::driver) {
      LinkOptions asked = options;
      asked.lto = asked.lto || to_ptx;
      return link_with_driver(asked, inputs);
    }
    if (!nvjitlink) nvjitlink = find_nvjitlink(own_toolkit(), nvjitlink_setting());
    if (!nvjitlink) {
      throw_error(ErrorCode::missing_library, "nvJitLink was not found",
                  "Install it, name it in KERNPACK_NVJITLINK, or use the driver's linker.");
    }
    return link_with_nvjitlink(*nvjitlink, options, inputs, to_ptx);
  }

  std::string link(bool to_ptx) {
    if (inputs.empty()) throw_error(ErrorCode::invalid_argument, "the link has no input");
    if (options.architecture.number == 0) {
      throw_error(ErrorCode::invalid_argument, "the link has no architecture");
    }
    const Activity activity(Activity::Kind::link);
    const TraceRange range("link for sm_" + options.architecture.name());
    outcome = run(to_ptx);
    const std::string logs = outcome.error_log + outcome.info_log;
    // Under LTO an undefined variable is only a warning, and silently becomes a new one.
    if (!outcome.succeeded || contains(logs, "Unresolved extern variable") ||
        contains(logs, "Multiple definition")) {
      throw_failure(logs);
    }
    if (to_ptx) restore_suffix(outcome.bytes, options.architecture);
    if (!options.kernels_used.empty()) require_kernels(kernels_in(outcome.bytes, to_ptx));
    return std::move(outcome.bytes);
  }

  void require_kernels(const std::vector<std::string>& kernels) const {
    for (const std::string& list : options.kernels_used) {
      for (const std::string_view pattern : split(list, ',')) {
        const auto fits = [&](const std::string& name) { return matches(name, pattern); };
        if (std::ranges::any_of(kernels, fits)) continue;
        throw WrongLink(WrongLink::Fault::lost_symbol,
                        concat("no input defines the kernel '", demangle(pattern), "'"));
      }
    }
  }
};

Linker::Linker(LinkOptions options) : Linker(std::move(options), nullptr) {}

Linker::Linker(LinkOptions options, const NvidiaLibrary* nvjitlink)
    : state_(std::make_unique<State>()) {
  state_->options = std::move(options);
  if (nvjitlink != nullptr) state_->nvjitlink = *nvjitlink;
}

Linker::Linker(Linker&&) noexcept = default;
Linker& Linker::operator=(Linker&&) noexcept = default;
Linker::~Linker() = default;

Linker& Linker::add(InputKind kind, std::string bytes, std::string name) {
  if (name.empty()) name = concat("input ", state_->inputs.size() + 1);
  if (kind == InputKind::ptx && bytes.ends_with('\0')) bytes.resize(bytes.find('\0'));
  if (std::ranges::find(state_->inputs, bytes, &LinkInput::bytes) != state_->inputs.end()) {
    return *this;
  }
  std::vector<std::string> defined;
  try {
    defined = inspect(kind, bytes);
  } catch (const Error& error) {
    throw_error(ErrorCode::invalid_argument, concat("cannot link '", name, "': ", error.cause()));
  }
  // Without LTO the linkers take the first definition and report success.
  for (const std::string& symbol : defined) {
    const auto earlier = state_->definitions.find(symbol);
    if (earlier == state_->definitions.end()) continue;
    throw WrongLink(WrongLink::Fault::duplicate,
                    concat("'", demangle(symbol), "' is defined in both '", earlier->second,
                           "' and '", name, "'"));
  }
  for (const std::string& symbol : defined) state_->definitions.emplace(symbol, name);
  state_->inputs.push_back({kind, std::move(bytes), std::move(name)});
  return *this;
}

Linker& Linker::add_file(const std::string& path) {
  constexpr std::pair<std::string_view, InputKind> endings[] = {
      {".ptx", InputKind::ptx},     {".cubin", InputKind::cubin}, {".fatbin", InputKind::fatbin},
      {".ltoir", InputKind::ltoir}, {".o", InputKind::object},    {".a", InputKind::library}};
  for (const auto& [ending, kind] : endings) {
    if (ending_of(path) == ending) return add(kind, read_file(path), path);
  }
  throw_error(ErrorCode::invalid_argument,
              concat("cannot link '", path, "': it is no .ptx, .cubin, .fatbin, .ltoir, .o or .a"));
}

std::string Linker::cubin() { return state_->link(false); }
std::string Linker::ptx() { return state_->link(true); }
const std::string& Linker::info_log() const { return state_->outcome.info_log; }
const std::string& Linker::error_log() const { return state_->outcome.error_log; }

}  // namespace kernpack
