// Puts together the variants of a slot.
#pragma once

#include <map>
#include <set>
#include <string>

#include "step/forwarders.hpp"
#include "step/unit_code.hpp"

namespace kernpack::compiler {

class SlotBuilder {
 public:
  SlotBuilder(const UnitCode& code, const Forwarders& forwarders, SectionBuilder& section);

  BuiltVariant build(const VariantSpec& spec, const CppSymbols& symbols);

 private:
  void cut_implementations(Wanted wanted, const CppSymbols& symbols, BuiltVariant& variant) const;
  void declare(const FunctionSpec& spec, const std::string& symbol, BuiltVariant& variant) const;
  void compile_probes();

  const UnitCode& code_;
  const UnitSpec& unit_;
  SectionBuilder& section_;
  /// The instances of the slot's functions that the C++ defines.
  std::set<std::string> instances_;
  bool has_forwarders_ = false;
  /// The image of each implementation's forwarder, and for an open slot of each instance's probe.
  std::map<std::string, std::uint32_t> glue_;
};

}  // namespace kernpack::compiler
