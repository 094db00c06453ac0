// Cuts one variant's piece out of compiled code, and notes what can be seen of it.
#pragma once

#include <string>
#include <vector>

#include "step/code_checksum.hpp"
#include "step/compiled.hpp"
#include "step/section.hpp"

namespace kernpack::compiler {

/// What a variant takes from one body of compiled code. Names that the code lacks are ignored.
struct Wanted {
  /// Its kernels, or its implementations.
  std::vector<std::string> roots;
  /// The symbols of its listed globals.
  std::vector<std::string> globals;
  /// For a slot: the functions that the piece provides, each by the root that it is another name
  /// of.
  std::map<std::string, std::string, std::less<>> provided = {};
  /// The functions of the unit's other slot variants, which must stay out of the piece.
  const std::set<std::string>* other_instances = nullptr;
  /// For messages.
  Text title;
};

class PieceCutter {
 public:
  PieceCutter(Workspace& workspace, SectionBuilder& section, const Compiled& code);

  /// Adds the piece and its facts to the variant.
  void cut_for(const Wanted& wanted, BuiltVariant& variant);

  /// Assembles the code, so that bad inline PTX or too much shared memory fails now and not at
  /// the first link. Follows the last `cut_for`.
  void check_assembly();

 private:
  /// A strong definition that other units may use, what it reaches, and what that lacks.
  struct Export {
    std::string_view name;
    detail::Names reached, undefined;
    std::optional<Footprint> footprint = {};
  };

  /// What `check_assembly` needs to know of a piece.
  struct Cut {
    Text title;
    std::vector<std::string> roots, globals;
    detail::Names kept;
  };

  [[nodiscard]] detail::Names kept_for(const Wanted& wanted, const detail::Names& reached) const;
  void add_images(const Wanted& wanted, const detail::Names& kept, detail::format::PieceT& piece);
  void add_native(const Wanted& wanted, detail::format::PieceT& piece);
  void note_symbols(const Wanted& wanted, const detail::Names& reached, const detail::Names& kept,
                    VariantFacts& facts) const;
  void note_footprints(const Wanted& wanted, const detail::Names& kept, BuiltVariant& variant);
  void note_checksum(const Wanted& wanted, VariantFacts& facts);
  void check_whole_assembly() const;
  [[noreturn]] void refuse(const Wanted& wanted, const std::string& output) const;

  Workspace& workspace_;
  SectionBuilder& section_;
  const Compiled& code_;
  const detail::PtxModule* module_;
  std::vector<Export> exports_;
  std::vector<Cut> cuts_;
  std::optional<FootprintReader> footprints_;
  CodeChecksum checksum_;
};

}  // namespace kernpack::compiler
