// Reads nvcc's listing: the device code of a compilation as plain C, which the front end writes
// before anything is inlined or folded. It has what PTX lacks: types, constness, the file of each
// variable, and the body of each inline function.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "code/ptx.hpp"
#include "facts/device_type.hpp"

namespace kernpack::compiler {

struct SourceFile {
  std::string path;
  /// It is the project's, and not the toolkit's or the system's.
  bool own = false;
  /// It is the source that kernpack wrote for the unit.
  bool generated = false;
  /// If it counts as a system header, that is because the project has said so.
  bool system_by_choice = false;
};

struct ListedSymbol {
  enum class Kind { kernel, function, variable };
  enum class Linkage { internal, weak, strong };

  Kind kind = Kind::variable;
  Linkage linkage = Linkage::strong;
  bool defined = false;
  bool in_shared_memory = false;
  DeviceType type = {};
  SourceFile file = {};
  /// A function's parameters and body, or a variable's initial value.
  std::string_view text = {};
  bool never_inlined = false;
  bool in_constant_memory = false;
};

/// The views point into the text, which copies share.
struct Listing {
  std::shared_ptr<const std::string> text;
  std::map<std::string_view, ListedSymbol> symbols = {};
  Records records = {};
  /// For a tag that differs between compilations, its key in `records`.
  std::map<std::string_view, std::string> tags = {};

  struct Typedef {
    DeviceType type;
    std::vector<std::string_view> tokens;
  };
  std::map<std::string_view, Typedef> typedefs = {};

  struct Enumerator {
    std::string enumeration, value;
  };
  std::map<std::string_view, Enumerator> enumerators = {};

  /// Null if there is none.
  [[nodiscard]] const ListedSymbol* find(std::string_view name) const;
  [[nodiscard]] std::string record_named(std::string_view tag) const;
  /// The roots and every symbol that they name, directly or not, in dead code too.
  [[nodiscard]] detail::Names reach(const detail::Names& roots) const;
  /// Whether no kernel can change the variable: it is const, or it holds nothing.
  [[nodiscard]] bool is_constant(const ListedSymbol& variable) const;
};

/// Whether the text begins as every listing does.
bool is_listing(std::string_view text);

/// `locate` is given each file's name as nvcc spells it. A statement that cannot be read is
/// skipped.
Listing read_listing(std::string text, const std::function<SourceFile(std::string_view)>& locate);

/// Each use of plain `char` in a symbol or a record. The listing does not say what sign that has,
/// and they are read as signed.
std::vector<DeviceType*> plain_chars_of(Listing& listing);

}  // namespace kernpack::compiler
