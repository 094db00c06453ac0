// The state that some code reaches, in terms that are the same in every unit.
#pragma once

#include <map>
#include <set>
#include <string>

#include "code/elf.hpp"
#include "facts/address_flow.hpp"
#include "facts/listing.hpp"

namespace kernpack::compiler {

/// A variable that is not proved constant.
struct VariableFacts {
  std::string name;
  VariableUse use = {};
  bool listed = false;
  bool has_initial_value = false;
  /// It is `static` or in an anonymous namespace, so each unit has a copy.
  bool internal = false;
  bool in_shared_memory = false;

  void merge(const VariableFacts& other);
  /// Whether something surely changes it. One that starts as zeros has no other use.
  [[nodiscard]] bool changes() const {
    return use.written || listed || (use.escapes && !has_initial_value);
  }
  [[nodiscard]] bool may_change() const { return changes() || use.escapes; }
  /// Whether anybody may see its value.
  [[nodiscard]] bool is_seen() const { return use.read || use.escapes || listed; }
};

struct Footprint {
  /// The functions and variables that it takes from other units.
  std::set<std::string> needs;
  /// By a key that is the same for one variable in any unit.
  std::map<std::string, VariableFacts> variables;
  CodeAddresses code;

  void merge(const Footprint& other);
  [[nodiscard]] bool empty() const;
};

class FootprintReader {
 public:
  /// `listing` is null for code that is not C++. Static variables of one name are the same in two
  /// units if those have the same `scope`, and for C++ also declare them in the same file.
  FootprintReader(const detail::PtxModule& module, const Listing* listing, std::string scope)
      : module_(module), listing_(listing), scope_(std::move(scope)), flow_(module) {}

  /// Of the code behind `roots`, in a link whose host reads and writes the variables `listed`.
  Footprint of(const detail::Names& roots, const detail::Names& listed = {});

 private:
  void add(const detail::PtxItem& variable, VariableUse use, bool listed, Footprint& into) const;
  void add_static_shared_memory(const detail::Names& roots, Footprint& into) const;
  [[nodiscard]] std::string key_of(std::string_view symbol, bool internal) const;

  const detail::PtxModule& module_;
  const Listing* listing_;
  std::string scope_;
  AddressFlow flow_;
};

/// Of machine code, which shows its variables but not who uses them.
Footprint footprint_of(const detail::Cubin& cubin);

}  // namespace kernpack::compiler
