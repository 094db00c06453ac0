// Marks ranges for profilers.
#pragma once

#include <string>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// An NVTX range in the domain "kernpack".
class TraceRange {
 public:
  explicit TraceRange(const std::string& name) noexcept;
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
