// All that the front ends have made for some variants of a unit.
#pragma once

#include <deque>
#include <vector>

#include "step/device_runtime.hpp"
#include "step/pieces.hpp"

namespace kernpack::compiler {

struct UnitCode {
  Workspace& workspace;
  const Compiled& cpp;
  /// Null if the C++ is not shipped.
  PieceCutter* cpp_cutter;
  const std::vector<Compiled>& foreign;
  /// One for each of those.
  std::deque<PieceCutter>& foreign_cutters;
  DeviceRuntime& device_runtime;

  /// What every kind of variant begins with: its globals, and what it calls and links.
  Wanted begin(const VariantSpec& spec, const CppSymbols& symbols, BuiltVariant& variant) const;
  /// Adds a piece of each foreign source, and the device runtime if the variant needs it.
  void cut_foreign(const Wanted& wanted, BuiltVariant& variant) const;
};

}  // namespace kernpack::compiler
