// KERNPACK_RECORD: notes what a run uses. docs/tuning.md describes the folder. A failure is a
// warning, and leaves the run as it would have been.
#pragma once

#include <set>

#include "call/call_plan.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

inline bool is_recording(const Settings& settings) {
  return settings.record && !settings.record->empty();
}

void record_kernel(const Settings& settings, const PackageFile& file, const Request& request,
                   const Recipe& recipe, Capability device);

/// Notes one call for each combination of sizes and alignments. Thread-safe.
class CallRecorder {
 public:
  CallRecorder(const Settings& settings, const CallPlan& plan, Capability device);

  /// `count` arguments are given, so the last sizes may be missing.
  void note(Addresses arguments, size_t count, Stream stream);

 private:
  [[nodiscard]] std::string key_for(Addresses arguments, size_t count) const;
  void keep_data(const std::string& name, Addresses arguments, size_t count, Stream stream) const;

  const CallPlan& plan_;
  std::string folder_, start_;
  std::uint64_t most_data_;
  /// The integers that the call's expressions read, each once.
  std::vector<Formula::Node> sizes_;
  Mutex mutex_;
  std::set<std::string> seen_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
