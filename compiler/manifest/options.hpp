// The `options` of a package, kernel or slot, and the nvcc flags that mean the same.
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

struct FlagProblem {
  size_t position;
  std::string message;
  /// The flag chooses architectures or outputs, which is kernpack's job. It has been left out.
  bool is_reserved = false;
};

/// Turns flags that have an option into it, and appends the rest to `options.nvcc_flags`.
std::vector<FlagProblem> absorb_flags(const std::vector<std::string>& flags, Options& options);

/// Reads NAME or NAME=VALUE.
void add_define(std::string_view text, Options& options);

}  // namespace kernpack::compiler
