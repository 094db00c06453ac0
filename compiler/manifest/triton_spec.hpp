// The keys of a kernel that only Triton has.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manifest/axes.hpp"

namespace kernpack::compiler {

/// Among the `options` of a package or a kernel, under Triton's own names.
inline const std::vector<std::string> triton_option_keys = {
    "num_warps",  "num_stages",       "num_ctas",           "maxnreg",
    "launch_pdl", "enable_fp_fusion", "enable_reflect_ftz", "launch_cooperative_grid"};

/// An item of `descriptors`. Without a shape it has that of its array.
struct DescriptorSpec {
  std::vector<Text> block, shape, strides;
  Text padding, layout;

  auto operator<=>(const DescriptorSpec&) const = default;
};

/// An item of `specialize`.
struct HintSpec {
  std::vector<Text> aligned, one;
  bool required = false;

  auto operator<=>(const HintSpec&) const = default;
};

/// As they are written for a kernel or a case.
struct TritonKeys {
  std::map<std::string, Text> constexprs;
  std::optional<std::map<std::string, DescriptorSpec>> descriptors;
  std::optional<std::vector<HintSpec>> specialize;
  /// The first of them, options included.
  std::optional<Text> first_key;
};

struct TritonArray {
  std::vector<Text> shape, strides;
  bool optional = false;

  auto operator<=>(const TritonArray&) const = default;
};

/// All that Triton is told of one variant, beside its entry and signature. Every string is
/// expanded.
struct TritonSpec {
  std::map<std::string, Text> constexprs, options;
  /// Those of `constexprs` that are the kernel's, where a case names another function.
  std::set<std::string> inherited;
  std::map<std::string, DescriptorSpec> descriptors;
  std::optional<std::vector<HintSpec>> specialize;
  std::map<std::string, TritonArray> arrays;

  auto operator<=>(const TritonSpec&) const = default;
};

/// False if the key is none of Triton's. Adds the axes that it mentions to `mentioned`.
bool read_triton_key(const Node::Entry& entry, const Axes& axes, NodeReader& reader,
                     detail::AxisSet& mentioned, TritonKeys& into);

}  // namespace kernpack::compiler
