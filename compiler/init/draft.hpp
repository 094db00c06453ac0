// Folds the instances of kernels into the axes and kernels of a manifest.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "init/instance.hpp"

namespace kernpack::compiler {

struct DraftAxis {
  std::string name;
  /// Numbers, booleans, or the labels of its rows.
  std::vector<std::string> values;
  /// Each with its text in every row.
  std::vector<std::pair<std::string, std::vector<std::string>>> variables = {};

  bool operator==(const DraftAxis&) const = default;
};

struct DraftTriton {
  std::vector<std::pair<std::string, std::string>> constexprs, options;
  /// The axis that holds those of its `@triton.autotune`, if any.
  std::string configurations = {};
};

struct DraftKernel {
  std::string name, entry;
  /// Nothing if no text with variables gives that of every instance.
  std::optional<std::string> signature = {};
  /// Empty if every combination is offered. Each item has values for each axis.
  std::vector<std::vector<std::pair<std::string, std::vector<std::string>>>> only = {};
  std::set<std::string> globals = {};
  std::optional<DraftTriton> triton = {};
};

struct Draft {
  std::vector<DraftAxis> axes;
  std::vector<DraftKernel> kernels;
};

Draft draft_of(const std::vector<KernelInstance>& instances);

/// An identifier that is no keyword, and is like the text.
std::string identifier_like(const std::string& text);

}  // namespace kernpack::compiler
