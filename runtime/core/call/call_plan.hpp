// Decides which variant serves a call, and how it is launched. `explain` and every language's calls
// ask here. Pure.
#pragma once

#include <string>
#include <vector>

#include <kernpack/launch.hpp>

#include "call/formula.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

using Formulas = std::vector<Formula>;

struct ArrayPlan {
  const format::Array* stored = nullptr;
  Operand operand;
  Formulas shape, strides;

  [[nodiscard]] bool is_null(Addresses arguments) const {
    const Formula::Node pointer{.argument = operand.argument, .value = operand.offset};
    return Formula::read_as<std::uintptr_t>(pointer, arguments) == 0;
  }
};

struct Candidate {
  Architecture architecture;
  Values values;
  const format::Call* call = nullptr;
  /// Each axis that was picked has its default.
  bool is_default = false;
  /// `shared_memory` has at most one.
  Formulas requirements, grid, block, cluster, shared_memory;
};

struct Decision {
  size_t candidate = 0;
  LaunchConfig config;
};

inline bool is_empty(const Dim3& grid) { return grid.x == 0 || grid.y == 0 || grid.z == 0; }

/// A request's call on one device. Its arguments are the kernel's, and then its `sizes`.
class CallPlan {
 public:
  CallPlan(const PackageFile& file, const Request& request, const DeviceLimits& device);

  /// Takes the first candidate that meets its requirements. If none does it throws, and names what
  /// each one lacks. Where several architectures serve the device, `linked` is asked which of them
  /// a candidate's request comes to: one without a route gives way to the next.
  template <class Linked>
  [[nodiscard]] Decision decide(Addresses arguments, const Linked& linked) const {
    const size_t first = choose(arguments, 0);
    Decision decision{first, geometry(candidates[first], arguments)};
    auto& [chosen, config] = decision;
    while (has_fallback_ && !is_empty(config.grid)) {
      const Architecture architecture = linked(chosen);
      if (architecture == candidates[chosen].architecture) break;
      chosen = choose(arguments, first_for(architecture, chosen));
      config = geometry(candidates[chosen], arguments);
    }
    return decision;
  }

  /// Why it took this one.
  [[nodiscard]] std::string reason(size_t chosen, Addresses arguments) const;
  /// What can be checked without the arrays' own shapes: that no size is negative, and that an
  /// array with elements is null only if it is optional.
  void check_arrays(Addresses arguments) const;
  /// Throws ErrorCode::invalid_argument, and names the kernel.
  [[noreturn]] void refuse(std::string_view cause) const;

  [[nodiscard]] const format::Call& call() const { return *candidates[0].call; }

  /// The parameters, which all candidates share.
  EntryView entry;
  /// Those that are no parameters. Only the first `sizes_needed` reach a launch, and the rest just
  /// tie arrays together.
  std::vector<std::string_view> sizes;
  size_t sizes_needed = 0;
  std::vector<ArrayPlan> arrays;
  /// Never empty.
  std::vector<Candidate> candidates;

 private:
  [[nodiscard]] size_t choose(Addresses arguments, size_t first) const;
  /// Throws for a grid, a block or shared memory that no launch can have.
  [[nodiscard]] LaunchConfig geometry(const Candidate& candidate, Addresses arguments) const;
  [[nodiscard]] size_t first_for(Architecture architecture, size_t after) const;
  void check_each_array(Addresses arguments) const;
  [[noreturn, gnu::cold]] void refuse_range(const char* what, const Formula& formula,
                                            Addresses arguments) const;
  void add_arrays(const format::Call& call, const NameScope& scope);
  [[nodiscard]] std::string describe_losers(size_t first, size_t end, Addresses arguments) const;
  [[nodiscard, gnu::noinline]] std::int64_t length(const Formula& formula, const char* key,
                                                   std::int64_t least, Addresses arguments) const;

  const format::Index& index_;
  std::uint32_t kernel_;
  bool has_fallback_ = false;
  /// The sizes in the arrays' shapes that a launch's arguments tell, each once.
  Formulas known_sizes_;
};

/// The request for just that candidate of a call's.
Request request_for(const PackageFile& file, Request call, const Candidate& candidate);

/// The names that stand alone in the call's shapes and strides, and mean nothing else. The first
/// `needed` are among the kernel's `call_sizes`.
std::vector<std::string_view> free_sizes(const format::Kernel& kernel, const format::Call& call,
                                         const EntryView& entry, size_t& needed);

}  // namespace kernpack::inline KERNPACK_ABI::detail
