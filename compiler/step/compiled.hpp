// Code that a step has compiled or read, before it is cut into the pieces of its variants.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "code/elf.hpp"
#include "code/ptx.hpp"
#include "facts/listing.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// The symbols that C++ gave a variant's names.
struct CppSymbols {
  /// Its kernels, or the slot's function.
  std::vector<std::string> code;
  std::vector<std::string> globals;
  /// The functions through which one of several implementations is chosen. Empty if there is no
  /// choice.
  std::string selector, implementation;
};

struct Compiled {
  /// The source, for messages.
  Text source;
  /// Fatbins that are shipped as they are.
  std::map<Form, std::string> fatbins = {};
  /// PTX from which each variant's is cut.
  std::optional<detail::PtxModule> ptx = {};
  /// Without that, PTX made from the LTO-IR, which serves only for reading.
  std::optional<detail::PtxModule> view = {};
  std::optional<detail::Cubin> cubin = {};
  /// For C++.
  std::optional<Listing> listing = {};
  bool ready_made = false;
  /// From kernpack-ir: the symbol for each name asked for, and the types of functions.
  std::map<std::string, std::string> symbols = {};
  std::map<std::string, detail::Prototype> types = {};

  /// For C++: one for each variant of the job, and every symbol that they name.
  std::vector<CppSymbols> variants = {};
  std::vector<std::string> roots = {};
  /// What a slot's signatures mean, and those of foreign kernels.
  struct Signature {
    detail::Prototype prototype;
    DeviceType type;
  };
  std::map<std::string, Signature> signatures = {};
  /// The C++ of a foreign kernel is compiled only for those.
  bool shipped = true;

  /// Null if the code cannot be read as PTX.
  [[nodiscard]] const detail::PtxModule* readable() const {
    return ptx ? &*ptx : view ? &*view : nullptr;
  }
};

}  // namespace kernpack::compiler
