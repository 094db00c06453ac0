// The `options` of a package, kernel or slot.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "manifest/node_reader.hpp"

namespace kernpack::compiler {

/// The options that belong to a whole link.
struct Math {
  std::optional<bool> ftz, prec_div, prec_sqrt, fma;

  /// With nvcc's defaults for what is not stated.
  [[nodiscard]] Math resolved() const;
  /// Takes what `inner` states.
  void merge(const Math& inner);
  /// Two bits for each.
  [[nodiscard]] unsigned bits() const;
  bool operator==(const Math&) const = default;
};

/// What `fastmath` stands for.
Math fast_math(bool on);

inline constexpr int fewest_registers = 16;
inline constexpr int most_registers = 255;

/// Reads 17, c++17 or gnu++17.
std::optional<int> parse_standard(std::string_view text);

struct Options {
  Math math;
  std::optional<bool> debug, lineinfo;
  std::optional<int> opt, max_registers, standard;
  std::map<std::string, std::string> defines;
  std::vector<std::string> include_dirs, nvcc_flags, ptxas_flags;

  /// Defines merge by name, folders and flags append, and the rest replace.
  void merge(const Options& inner);
  /// Equal for equal options, and only for those.
  [[nodiscard]] std::string identity() const;
};

/// Options as they are written: any string may still hold variables.
struct OptionsText {
  struct Item {
    std::string key;
    Text value;
    /// The name of a define.
    Text name = {};
  };

  Location at;
  std::vector<Item> items;
};

extern const std::vector<std::string> option_keys;

OptionsText read_options(const Node& node, NodeReader& reader);

Options evaluate_options(const OptionsText& text, const std::function<Text(const Text&)>& expand,
                         NodeReader& reader);

/// Reads NAME or NAME=VALUE.
void add_define(std::string_view text, Options& options);

}  // namespace kernpack::compiler
