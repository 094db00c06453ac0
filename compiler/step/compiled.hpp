// Code that a step has compiled or read, before it is cut into the pieces of its variants.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "code/elf.hpp"
#include "code/ptx.hpp"
#include "facts/listing.hpp"
#include "generate/unit_source.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// The symbols that C++ gave a variant's names.
struct CppSymbols {
  /// Its kernels, or the slot's functions.
  std::vector<std::string> code;
  std::vector<std::string> globals;
  std::vector<Forwarding> forwardings;

  /// What holds the code of a kernel or function: that itself, or what its forwarder calls.
  [[nodiscard]] const std::string& root(size_t position) const {
    const bool forwards = !forwardings.empty() && !forwardings[position].implementation.empty();
    return forwards ? forwardings[position].implementation : code[position];
  }
};

struct Compiled {
  /// The source, for messages.
  Text source;
  /// Fatbins or a cubin, which are shipped as they are.
  std::map<Form, std::string> images = {};
  /// PTX from which each variant's is cut.
  std::optional<detail::PtxModule> ptx = {};
  /// The same as a whole program, with the same symbols, for the native form.
  std::optional<detail::PtxModule> whole = {};
  /// Without `ptx`, PTX made from the LTO-IR, which serves only for reading.
  std::optional<detail::PtxModule> view = {};
  std::optional<detail::Cubin> cubin = {};
  /// For C++.
  std::optional<Listing> listing = {};
  bool ready_made = false;
  /// Ready-made PTX that is shipped unread does.
  bool calls_device_runtime = false;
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
  /// The value of each constant, by its C++.
  std::map<std::string, std::int64_t> constants = {};
  /// The C++ of a foreign kernel is compiled only for those.
  bool shipped = true;

  /// Null if the code cannot be read as PTX.
  [[nodiscard]] const detail::PtxModule* readable() const {
    return ptx ? &*ptx : view ? &*view : nullptr;
  }
};

}  // namespace kernpack::compiler
