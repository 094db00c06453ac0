// The variants among which one call chooses on one device.
#pragma once

#include <map>

#include "call/call_plan.hpp"
#include "plan/architectures.hpp"
#include "tuning/results.hpp"

namespace kernpack::compiler {

/// Of a device that is named as "9.0 NVIDIA H100".
Capability capability_in(std::string_view model);

bool is_title_in(const detail::PackageFile& file, std::string_view title);
/// The request that `title_of` has named. Throws if the package no longer offers it.
detail::Request request_titled(const detail::PackageFile& file, std::string_view title,
                               bool is_call);

/// Candidates go by their positions in the plan.
class Space {
 public:
  Space(const detail::PackageFile& package, detail::Request call,
        const detail::DeviceLimits& limits);

  const detail::PackageFile& file;
  detail::Request request;
  detail::DeviceLimits device;
  detail::CallPlan plan;

  [[nodiscard]] VariantId id(size_t candidate) const { return plan.candidates[candidate].id; }
  [[nodiscard]] std::optional<size_t> find(VariantId id) const;
  /// The first candidate with the same requirements. No other of them is ever a call's default.
  [[nodiscard]] size_t leader(size_t candidate) const { return leaders_[candidate]; }
  /// A more specific architecture takes all the calls that it could.
  [[nodiscard]] bool is_hidden(size_t candidate) const;
  /// Whether a call whose default is that leader may take the candidate instead.
  [[nodiscard]] bool may_replace(size_t candidate, size_t usual) const;
  /// Those that can take these arguments. The first is the default. Throws if there is none.
  [[nodiscard]] std::vector<size_t> usable(detail::Addresses arguments) const;

  /// The axes that the call picks, with the candidate's values.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> picked(size_t candidate) const;
  /// The same as "block=128 veclen=4".
  [[nodiscard]] std::string describe(size_t candidate) const;
  /// They differ in one axis.
  [[nodiscard]] bool are_neighbours(size_t a, size_t b) const;

  /// Throws if a change of variant would change what the kernel does.
  void require_no_state() const;

 private:
  std::vector<size_t> leaders_;
  std::map<VariantId, size_t> positions_;
};

}  // namespace kernpack::compiler
