// Reads the top level of a PTX module: its functions and variables, and what each refers to.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <kernpack/architecture.hpp>

#include "code/prototype.hpp"
#include "code/ptx_tokens.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// One statement at the top level. The views point into the module's text.
struct PtxItem {
  enum class Kind { kernel, function, variable, other };
  enum class Linkage { local, visible, weak, external };

  Kind kind = Kind::other;
  Linkage linkage = Linkage::local;
  std::string_view name;
  /// All of the statement after its linkage.
  std::string_view text;
  /// A function's braces and what they hold, or a variable's initial value.
  std::string_view body;
  /// The functions and variables that the body names, in order and with repeats.
  std::vector<std::string_view> references;

  /// Sizes in bytes. A result of zero means void.
  std::vector<std::uint32_t> parameter_sizes;
  std::uint32_t result_size = 0;
  std::vector<std::uint32_t> parameter_alignments;
  /// A kernel's launch bounds, or zeros.
  std::uint32_t max_threads = 0;
  std::uint32_t min_blocks = 0;
  /// From `__maxnreg__`, or zero.
  std::uint32_t max_registers = 0;

  /// A variable's state space, such as ".global", its size and its alignment.
  std::string_view space;
  std::uint64_t size = 0;
  std::uint32_t alignment = 0;
  /// The shared memory that the statement declares.
  std::uint64_t shared_memory = 0;

  [[nodiscard]] bool defined() const;
  [[nodiscard]] Prototype prototype() const {
    return Prototype::of_sizes(result_size, parameter_sizes);
  }
};

using Names = std::set<std::string_view>;

class PtxModule {
 public:
  /// Throws if the text is no PTX, or is cut short.
  explicit PtxModule(std::string text);

  [[nodiscard]] const std::string& text() const { return *text_; }
  [[nodiscard]] Architecture architecture() const { return architecture_; }
  /// It has full debug information, which refers to every function and variable.
  [[nodiscard]] bool debug() const { return debug_; }
  [[nodiscard]] const std::vector<PtxItem>& items() const { return items_; }
  /// The definition of a name, else its declaration, else null.
  [[nodiscard]] const PtxItem* find(std::string_view name) const;
  /// The roots and all that they refer to, directly or not.
  [[nodiscard]] Names reach(const Names& roots) const;

 private:
  std::shared_ptr<const std::string> text_;
  Architecture architecture_;
  bool debug_ = false;
  std::vector<PtxItem> items_;
  std::map<std::string_view, size_t> by_name_;
};

/// Whether the driver supplies the symbol, as it does `vprintf`.
bool is_system_symbol(std::string_view name);

}  // namespace kernpack::inline KERNPACK_ABI::detail
