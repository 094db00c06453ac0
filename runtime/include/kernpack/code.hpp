// A caller's own device code for an open slot.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <kernpack/version.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {
namespace detail {
struct CodeState;
struct Access;
}  // namespace detail

/// How a caller's source is compiled.
struct KERNPACK_DETAIL_CONTAINER_LAYOUT SourceOptions {
  /// For NVRTC, as "-DWIDTH=4" or "-I/opt/include". The architecture and the math options are the
  /// kernel's, and a flag for one of those is an error.
  std::vector<std::string> flags = {};
  /// Each as the name that it is included by, and its text.
  std::vector<std::pair<std::string, std::string>> headers = {};
};

/// Immutable and cheap to copy. What is linked with it stays loaded while a copy of it lives, or a
/// Kernel made with it. A package also keeps its 64 latest links with callers' code, so making the
/// same Code again for each call costs only a look-up.
///
/// Without `function` the code defines the slot's own function. With it, the code defines a
/// function of that name with the slot's signature: any C++ name in source, else a C symbol. For
/// a slot of several functions it has a name for each, with commas between.
class Code {
 public:
  /// CUDA C++, compiled after the slot's declarations.
  [[nodiscard]] static Code source(std::string text, std::string function = {});
  [[nodiscard]] static Code source(std::string text, std::string function, SourceOptions options);
  [[nodiscard]] static Code ltoir(std::string bytes, std::string function = {});
  [[nodiscard]] static Code ptx(std::string text, std::string function = {});
  [[nodiscard]] static Code fatbin(std::string bytes, std::string function = {});
  /// The kind follows from the extension: .cu, .cuh, .cpp, .h, .hpp, .ltoir, .ptx or .fatbin.
  [[nodiscard]] static Code file(const std::string& path, std::string function = {});
  /// The options count only for source.
  [[nodiscard]] static Code file(const std::string& path, std::string function,
                                 SourceOptions options);

 private:
  friend struct detail::Access;
  explicit Code(std::shared_ptr<detail::CodeState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::CodeState> state_;
};

}  // namespace KERNPACK_ABI
}  // namespace kernpack
