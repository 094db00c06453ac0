// A caller's own device code for an open slot.
#pragma once

#include <memory>
#include <string>

#include <kernpack/version.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {
namespace detail {
struct CodeState;
struct Access;
}  // namespace detail

/// Immutable and cheap to copy. What is linked with it stays loaded until the last copy of it, and
/// of every Kernel made with it, is gone.
///
/// Without `function` the code defines the slot's own function. With it, the code defines a
/// function of that name with the slot's signature: any C++ name in source, else a C symbol.
class Code {
 public:
  /// CUDA C++, compiled after the slot's declarations.
  [[nodiscard]] static Code source(std::string text, std::string function = {});
  [[nodiscard]] static Code ltoir(std::string bytes, std::string function = {});
  [[nodiscard]] static Code ptx(std::string text, std::string function = {});
  [[nodiscard]] static Code fatbin(std::string bytes, std::string function = {});
  /// The kind follows from the ending: .cu, .cuh, .h, .hpp, .ltoir, .ptx or .fatbin.
  [[nodiscard]] static Code file(const std::string& path, std::string function = {});

 private:
  friend struct detail::Access;
  explicit Code(std::shared_ptr<detail::CodeState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::CodeState> state_;
};

}  // namespace KERNPACK_ABI
}  // namespace kernpack
