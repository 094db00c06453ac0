// Reads the `options` of a manifest.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "manifest/node_reader.hpp"
#include "manifest/options.hpp"

namespace kernpack::compiler {

/// Options as they are written: any string may still hold variables.
struct OptionsText {
  struct Item {
    std::string key;
    Text value;
    /// The name of a macro.
    Text name = {};
  };

  Location at;
  std::vector<Item> items;
};

/// Each of `further_keys` takes one value, which `evaluate_options` passes over.
OptionsText read_options(const Node& node, NodeReader& reader, const List& further_keys = {});

Options evaluate_options(const OptionsText& text, const std::function<Text(const Text&)>& expand,
                         NodeReader& reader);

}  // namespace kernpack::compiler
