// The result of a step: a section of the package, and the facts that the link checks need.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "code/targets.hpp"
#include "facts/facts.hpp"
#include "manifest/options.hpp"

namespace kernpack::compiler {

// These four mirror the tables of the same names in format.fbs.
struct BuiltPiece {
  std::vector<std::uint32_t> lto, ptx, cubin;
  bool leaf = false, ready_made = false, finished = false;
  std::uint32_t shared_alignment = 0;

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

struct BuiltUnit {
  /// The `unit_digest` of what was built.
  std::string digest;
  /// The images, and then the details.
  std::string section;
  std::uint64_t details_offset = 0;
  UnitFacts facts;
};

std::string encode_built(const BuiltUnit& unit);
/// Nothing if the bytes are damaged.
std::optional<BuiltUnit> decode_built(std::string_view bytes);

class SectionBuilder {
 public:
  /// Gives the image's position. Equal fatbins are stored once.
  std::uint32_t add_image(const std::string& fatbin, Form form);
  void add_variant(BuiltVariant variant, VariantFacts facts);
  UnitFacts& facts() { return unit_.facts; }
  /// With `beside_callers`, the section lists the symbols that the unit defines.
  BuiltUnit finish(const Options& options, std::uint32_t flavor, detail::CudaVersion toolkit,
                   bool beside_callers) &&;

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
