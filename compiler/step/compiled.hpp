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
  std::map<std::string, std::string> symbols = {}, types = {};

  /// Null if the code cannot be read as PTX.
  [[nodiscard]] const detail::PtxModule* readable() const {
    return ptx ? &*ptx : view ? &*view : nullptr;
  }
};

}  // namespace kernpack::compiler
