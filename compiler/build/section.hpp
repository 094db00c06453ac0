// The result of a step: a section of the package, and the facts that the link checks need.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "code/targets.hpp"
#include "manifest/options.hpp"

namespace kernpack::compiler {

// These four mirror the tables of the same names in format.fbs.
struct BuiltPiece {
  std::vector<std::uint32_t> lto, ptx, cubin;
  bool leaf = false, ready_made = false, finished = false;

  auto operator<=>(const BuiltPiece&) const = default;
};

struct BuiltEntry {
  std::string symbol;
  std::optional<std::vector<std::uint32_t>> parameter_sizes = {};
  std::uint32_t register_budget = 0;
};

struct BuiltDeclaration {
  std::string function, signature, symbol, prototype;
  std::optional<std::string> source = {};
  int probe = -1;
  bool implemented = false;
};

struct BuiltVariant {
  std::vector<BuiltPiece> pieces;
  std::vector<BuiltEntry> entries;
  /// Names and symbols.
  std::vector<std::pair<std::string, std::string>> globals;
  std::vector<std::string> uses, links;
  std::optional<BuiltDeclaration> declaration;
  bool stateful = false;
};

struct VariableFacts {
  std::string name;
  bool written = false;
  bool listed = false;
};

/// What can be seen of a variant without linking it.
struct VariantFacts {
  /// Symbols, each with its prototype if it is a function.
  std::map<std::string, std::string> needs, provides;
  /// The kinds and sizes of a function's types, as "f4(p8, i4)": for a slot's function, and for
  /// what IR calls.
  std::map<std::string, std::string> types, foreign_calls;
  /// Functions that it defines and calls itself, if it calls fewer than it has slots.
  std::vector<std::string> own_functions;
  /// By a key that is the same for one variable in any unit.
  std::map<std::string, VariableFacts> variables;
  std::string slot_symbol;
  std::uint64_t shared_memory = 0;
  /// Some of its code cannot be read, so only a link can check it.
  bool opaque = false;
};

struct BuiltUnit {
  /// The `unit_digest` of what was built.
  std::string digest;
  /// The images, and then the details.
  std::string section;
  std::uint64_t details_offset = 0;
  std::vector<VariantFacts> facts;
};

std::string encode_built(BuiltUnit unit);
/// Nothing if the bytes are damaged.
std::optional<BuiltUnit> decode_built(const std::string& bytes);

class SectionBuilder {
 public:
  /// Gives the image's position. Equal fatbins are stored once.
  std::uint32_t add_image(const std::string& fatbin, Form form);
  void add_variant(BuiltVariant variant, VariantFacts facts);
  BuiltUnit finish(const Options& options, std::uint32_t flavor, CudaVersion toolkit) &&;

 private:
  struct Image {
    std::uint64_t offset, size, checksum;
    Form form;
  };

  BuiltUnit unit_;
  std::vector<Image> images_;
  std::vector<BuiltVariant> variants_;
};

/// Pads with zeros to the package's alignment.
void align(std::string& bytes);

}  // namespace kernpack::compiler
