// Reads the folder that KERNPACK_RECORD has filled.
#pragma once

#include <string>
#include <vector>

#include "package/request.hpp"

namespace kernpack::compiler {

struct RecordedKernel {
  detail::Request request;
  Capability device;
  Architecture architecture;
};

struct RecordedCall {
  std::string title;
  Capability device;
  std::vector<std::string> arguments;
  /// Its file without the ending, which those with its arrays' data begin with.
  std::string stem;
};

struct Recording {
  std::vector<RecordedKernel> kernels;
  std::vector<RecordedCall> calls;
};

/// What the folders have of this package. Throws if that is nothing, and for a damaged record.
Recording read_recording(const detail::PackageFile& file, const std::vector<std::string>& folders);

}  // namespace kernpack::compiler
