// Links device code without a manifest. Packages are linked through the same class.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kernpack/architecture.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {
namespace detail {
struct Access;
struct NvidiaLibrary;
}  // namespace detail

enum class InputKind { ptx, cubin, fatbin, ltoir, object, library };

enum class LinkBackEnd {
  nvjitlink,
  /// Needs a device, and reads no LTO-IR. An option that it cannot honour is an error.
  driver,
};

/// An option without a value keeps the linker's default.
struct KERNPACK_DETAIL_CONTAINER_LAYOUT LinkOptions {
  Architecture architecture = {};
  LinkBackEnd back_end = LinkBackEnd::nvjitlink;
  bool lto = false;
  std::optional<int> max_registers = {};
  /// 0 to 3.
  std::optional<int> opt = {};
  bool debug = false;
  bool lineinfo = false;
  std::optional<bool> ftz = {};
  std::optional<bool> prec_div = {};
  std::optional<bool> prec_sqrt = {};
  std::optional<bool> fma = {};
  /// Keeps the kernels whose symbols contain one of these. One that matches nothing is an error.
  std::vector<std::string> kernels_used = {};
  /// Keeps the variables whose symbols contain one of these. Others may be folded or deleted.
  std::vector<std::string> variables_used = {};
  bool optimize_unused_variables = false;
  std::vector<std::string> ptxas_flags = {};
  /// Threads for the optimiser; 0 means one for each core.
  std::optional<int> split_compile = {};
  std::optional<int> split_compile_extended = {};
  /// A percentage.
  std::optional<int> jump_table_density = {};
  /// Turns off nvJitLink's own cache.
  bool no_cache = false;
  bool time = false;
  bool verbose = false;
  /// Further options, as nvJitLink spells them: "-Ofc=max", "-device-stack-protector".
  std::vector<std::string> flags = {};
};

/// Collects inputs and links them. One thread uses a Linker at a time.
class Linker {
 public:
  explicit Linker(LinkOptions options);
  Linker(Linker&&) noexcept;
  Linker& operator=(Linker&&) noexcept;
  ~Linker();

  /// `name` stands for the input in messages.
  Linker& add(InputKind kind, std::string bytes, std::string name = {});
  /// The kind follows from the extension: .ptx, .cubin, .fatbin, .ltoir, .o or .a.
  Linker& add_file(const std::string& path);

  /// Links, and gives machine code.
  [[nodiscard]] std::string cubin();
  /// Links with LTO, and gives the PTX that results. Every input must be LTO-IR.
  [[nodiscard]] std::string ptx();

  /// The logs of the latest link.
  [[nodiscard]] const std::string& info_log() const;
  [[nodiscard]] const std::string& error_log() const;

 private:
  friend struct detail::Access;
  Linker(LinkOptions options, const detail::NvidiaLibrary* nvjitlink);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace KERNPACK_ABI
}  // namespace kernpack
