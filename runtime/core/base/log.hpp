// Writing the log, counting events and marking NVTX ranges.
#pragma once

#include <cstdint>
#include <string>

#include <kernpack/diagnostics.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

void log(LogLevel level, const std::string& message);
/// A warning that is dropped if the same text was logged before.
void warn_once(const std::string& message);

void count(std::uint64_t Counters::* counter, std::uint64_t amount = 1);

/// An NVTX range in the domain "kernpack".
class TraceRange {
 public:
  explicit TraceRange(const std::string& name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
