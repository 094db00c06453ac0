// The toolkit's libcudadevrt, which kernels need to launch others and for the rest of CUDA's device
// API.
#pragma once

#include <set>
#include <string>

#include "step/compiled.hpp"
#include "step/section.hpp"

namespace kernpack::compiler {

/// Whether a manifest names the library itself. That is needed only for code that cannot be read.
bool is_device_runtime(const Text& source);

/// Whether PTX declares one of its functions.
bool mentions_device_runtime(std::string_view ptx);

/// Adds it as a piece to the variants that need it.
class DeviceRuntime {
 public:
  DeviceRuntime(Workspace& workspace, SectionBuilder& section,
                const std::vector<Compiled>& foreign);

  /// Follows the variant's other pieces.
  void add_if_needed(BuiltVariant& variant);

 private:
  void read();

  Workspace& workspace_;
  SectionBuilder& section_;
  bool always_needed_;
  /// One fatbin, for every device that the unit serves. Empty until it is needed.
  std::string fatbin_;
  std::set<std::string> functions_;
};

}  // namespace kernpack::compiler
