// Decides which variant serves a call, and how it is launched. `explain` and every language's calls
// ask here. Pure.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <kernpack/launch.hpp>
#include <kernpack/settings.hpp>

#include "call/choice_table.hpp"
#include "call/specializations.hpp"
#include "call/tuning_lines.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct ArrayPlan {
  const format::Array* stored = nullptr;
  Operand operand;
  Formulas shape, strides;

  [[nodiscard]] std::uintptr_t address(Addresses arguments) const {
    const Formula::Node pointer{.argument = operand.argument, .value = operand.offset};
    return Formula::read_as<std::uintptr_t>(pointer, arguments);
  }
  [[nodiscard]] bool is_null(Addresses arguments) const { return address(arguments) == 0; }
  /// From its first element to the end of its last. Zero if the first `count` arguments do not
  /// tell, or if a stride is negative.
  [[nodiscard]] std::uint64_t bytes(Addresses arguments, size_t count) const;
};

/// That of any allocation. No more is told apart.
inline constexpr std::uintptr_t full_alignment = 256;

/// Zero for null.
inline std::uintptr_t alignment_of(std::uintptr_t address) {
  return std::min(address & -address, full_alignment);
}

struct Candidate {
  Architecture architecture;
  Values values;
  const format::Call* call = nullptr;
  /// Each axis that was picked has its default.
  bool is_default = false;
  /// `shared_memory` has at most one.
  Formulas requirements, grid, block, cluster, shared_memory;
  /// If it has any, they take the place of the last three of those.
  std::vector<Specialization> specializations;
  /// Most requirements only ask that arguments are multiples, which their lowest bytes tell.
  std::vector<Formula::Node> low_bits;
  bool has_only_low_bits = true;
  /// 48 bits that change with its code, its values and its geometry. Tuning results know it by
  /// these, so how they are made is part of that format.
  std::uint64_t id = 0;
  /// For the calls in which this is the first that meets its requirements.
  ChoiceTable table;

  [[nodiscard]] std::array<const Formulas*, 5> launch_formulas() const {
    return {&requirements, &grid, &block, &cluster, &shared_memory};
  }
  [[nodiscard]] bool meets_requirements(Addresses arguments) const {
    if (!has_only_low_bits) return first_false(requirements, arguments) == nullptr;
    unsigned bits = 0;
    for (const Formula::Node& each : low_bits)
      bits |= Formula::read_as<std::uint8_t>(each, arguments) & (each.multiple - 1);
    return bits == 0;
  }
  [[nodiscard]] bool has_requirements_of(const Candidate& other) const;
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

  /// Takes the tables of the settings' files and of the package that serve the device, which is
  /// named as "9.0 NVIDIA H100". The model's come before the capability's, and then the first.
  void use_tuning(std::string_view device, const Settings& settings);

  /// Takes the first candidate that meets its requirements, or what the table of that one says. If
  /// none does it throws, and names what each one lacks. Where several architectures serve the
  /// device, `linked` is asked which of them a candidate's request comes to: one without a route
  /// gives way to the next.
  template <class Linked>
  [[nodiscard]] Decision decide(Addresses arguments, const Linked& linked) const {
    Decision decision = decide_from(0, arguments);
    auto& [chosen, config] = decision;
    while (has_fallback_ && !is_empty(config.grid)) {
      const Architecture architecture = linked(chosen);
      if (architecture == candidates[chosen].architecture) break;
      decision = decide_from(first_for(architecture, chosen), arguments);
    }
    return decision;
  }

  /// The two steps of a choice: the default for these arguments, and what its table makes of it.
  [[nodiscard]] size_t first_fit(size_t first, Addresses arguments) const;
  [[nodiscard]] size_t tuned(size_t usual, Addresses arguments) const;
  /// Throws for a grid, a block or shared memory that no launch can have.
  [[nodiscard]] LaunchConfig geometry(const Candidate& candidate, Addresses arguments) const;
  [[nodiscard]] bool fits_device(const LaunchConfig& config) const {
    const Dim3& block = config.block;
    return static_cast<std::int64_t>(config.shared_memory) <= max_shared_memory_ &&
           (config.grid.y | config.grid.z) <= UINT16_MAX && block.z <= 64 &&
           block.x * block.y <= 1024 && block.x * block.y * block.z <= 1024;
  }

  /// Why it took this one.
  [[nodiscard]] std::string reason(size_t chosen, Addresses arguments) const;
  /// What can be checked without the arrays' own shapes: that no size is negative, and that an
  /// array with elements is null only if it is optional.
  void check_arrays(Addresses arguments) const;
  /// Throws ErrorCode::invalid_argument, and names the kernel.
  [[noreturn]] void refuse(std::string_view cause) const;

  [[nodiscard]] const format::Call& call() const { return *candidates[0].call; }
  /// How many arguments a caller in C or C++ passes.
  [[nodiscard]] size_t arguments_passed() const { return entry.parameters().size() + sizes_needed; }

  /// The request with its defaults, but without the axes that the call picks: "ops.scan type=f32".
  std::string title;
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
  [[nodiscard]] Decision decide_from(size_t first, Addresses arguments) const;
  void identify(Candidate& candidate, const Recipe& recipe) const;
  /// ChoiceTable::stale if there is none.
  [[nodiscard]] std::uint32_t find_candidate(std::string_view id) const;
  void add_tables(std::string_view text, std::string_view origin, std::string_view device);
  /// False if some of the variants that it names are gone.
  bool add_table(const TuningLines& line, std::string_view origin, bool is_for_model);
  [[nodiscard]] std::string describe_table(size_t usual, size_t chosen, Addresses arguments) const;
  [[nodiscard]] size_t first_for(Architecture architecture, size_t after) const;
  void check_each_array(Addresses arguments) const;
  [[noreturn, gnu::cold]] void refuse_all(size_t first, Addresses arguments) const;
  [[noreturn, gnu::cold]] void refuse_range(const char* what, const Formula& formula,
                                            Addresses arguments) const;
  void add_arrays(const format::Call& call, const NameScope& scope);
  [[nodiscard]] std::string describe_losers(size_t first, size_t end, Addresses arguments) const;
  [[nodiscard, gnu::noinline]] std::int64_t length(const Formula& formula, const char* key,
                                                   std::int64_t least, Addresses arguments) const;

  const format::Index& index_;
  std::uint32_t kernel_;
  std::int64_t max_shared_memory_;
  bool has_fallback_ = false;
  bool is_tuned_somewhere_ = false;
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
