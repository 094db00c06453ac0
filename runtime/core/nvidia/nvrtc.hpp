// Compiles CUDA C++ with NVRTC, which is opened at first use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "code/source_files.hpp"
#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct SourceJob {
  SourceFiles source;
  Architecture architecture;
  /// LTO-IR or PTX.
  Form form = Form::lto;
  std::vector<std::string> flags = {};
};

class Nvrtc {
 public:
  /// The newest copy of `reader`'s major version whose output a linker of that version can read.
  /// Among equals, one in `folder`. Throws ErrorCode::missing_library if there is none.
  static Nvrtc find(CudaVersion reader, const std::string& folder);

  /// Tells the builds of NVRTC apart, by the first copy that `find` would try. Loads none.
  static std::optional<std::uint64_t> identity(CudaVersion reader, const std::string& folder);

  /// Throws ErrorCode::compile_failed, with the compiler's log.
  [[nodiscard]] std::string compile(const SourceJob& job) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] CudaVersion version() const;

 private:
  struct Table;
  explicit Nvrtc(std::string path);

  std::string path_;
  const Table* table_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
