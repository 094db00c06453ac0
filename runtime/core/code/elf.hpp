// Reads what kernpack needs of cubins, and the exported names of NVIDIA's libraries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <kernpack/architecture.hpp>

#include "base/system.hpp"
#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct CubinSymbol {
  enum class Kind { kernel, function, variable };

  std::string name;
  Kind kind = Kind::function;
  bool defined = false;
  /// Visible to other code, and not weak.
  bool strong = false;
  std::uint64_t size = 0;
};

struct Cubin {
  Architecture architecture;
  /// The toolkit that assembled it. Only the major version if the cubin does not say more.
  CudaVersion toolkit;
  bool relocatable = false;
  std::vector<CubinSymbol> symbols;

  [[nodiscard]] bool defines(std::string_view name, CubinSymbol::Kind kind) const;
};

/// By its first bytes alone, which tell it from PTX and fatbins.
bool is_cubin(std::string_view code);

/// Throws if the bytes are no cubin, or if a section lies outside them.
Cubin read_cubin(std::string_view bytes);

/// A cubin names the architecture that its source was compiled for, which the driver reports as
/// `ptxVersion`. LTO writes its own target there, whatever `__CUDA_ARCH__` was.
void lower_virtual_architecture(std::string& cubin, Architecture compiled_for);

/// The sections that hold the names of symbols and of sections.
std::vector<std::string_view> string_tables(std::string_view bytes);

/// Throws unless every section of an ELF file lies inside it.
void check_elf(std::string_view bytes);

struct Exports {
  std::vector<std::string> names;
  /// Differs between builds of the library, and not between copies.
  std::uint64_t identity = 0;
};

/// Reads a few kilobytes of a shared library without loading it.
Exports read_exports(const File& library);

}  // namespace kernpack::inline KERNPACK_ABI::detail
