// The two linkers behind Linker. Each passes inputs that Linker has checked, and judges nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kernpack/error.hpp>
#include <kernpack/linker.hpp>

#include "nvidia/library_search.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct LinkInput {
  InputKind kind = InputKind::ptx;
  std::string bytes;
  std::string name;
};

/// A link whose inputs do not fit together: a symbol is missing, or defined twice. Another route
/// would fail too, or worse, would not notice.
struct WrongLink : Error {
  enum class Fault { undefined, mismatch, duplicate, lost_symbol };

  WrongLink(Fault kind, const std::string& cause, const std::string& remedy = {},
            const std::string& log = {})
      : Error(ErrorCode::link_failed, cause, remedy, log), fault(kind) {}

  Fault fault;
};

struct LinkOutcome {
  bool succeeded = false;
  std::string bytes;
  std::string info_log;
  std::string error_log;
};

/// The options as nvJitLink's command line.
std::vector<std::string> nvjitlink_flags(const LinkOptions& options, bool to_ptx);

/// The first link does this too.
void load_nvjitlink(const NvidiaLibrary& library);

LinkOutcome link_with_nvjitlink(const NvidiaLibrary& library, const LinkOptions& options,
                                const std::vector<LinkInput>& inputs, bool to_ptx);

/// Whether this copy of the runtime has begun an LTO link at -O0, or after CUDA 13.2 one with -g.
/// From then on nvJitLink leaves some optimisations off, whatever a link asks for.
bool lto_is_impaired();

/// Throws ErrorCode::invalid_argument for an option or input that the driver would ignore.
LinkOutcome link_with_driver(const LinkOptions& options, const std::vector<LinkInput>& inputs);

/// What ptxas says in a log that it gave up, if anything.
std::optional<std::string_view> performance_loss(std::string_view log);

/// Without this flag ptxas ignores a register limit for a kernel that has launch bounds. It is the
/// one flag of ptxas that the driver also has.
inline constexpr const char* override_directives = "--override-directive-values";

}  // namespace kernpack::inline KERNPACK_ABI::detail
