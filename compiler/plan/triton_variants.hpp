// Which variants of a kernel are Triton's, and what Triton is told of each.
#pragma once

#include <functional>

#include "manifest/manifest.hpp"

namespace kernpack::compiler {

/// Whether some of its variants may be.
bool may_be_triton(const PartSpec& kernel);

/// One variant of a kernel, as it is being expanded.
struct KernelVariant {
  const OptionsText& package_options;
  const PartSpec& kernel;
  /// Its case, or `none`.
  std::uint32_t position;
  /// Expanded.
  const std::vector<Text>& sources;
  std::function<Text(const Text&)> expand;
};

/// Nothing if the variant is in another language. Reports the keys that it cannot have.
std::optional<TritonSpec> expand_triton(const KernelVariant& variant, NodeReader& reader);

}  // namespace kernpack::compiler
