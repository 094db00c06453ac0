#include "call/candidates.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

class CandidateWalk {
 public:
  CandidateWalk(const PackageFile& file, const Request& request, const VisitCandidate& visit)
      : file_(file),
        request_(request),
        kernel_(*at(file.index().kernels(), request.kernel)),
        ruled_(with_rules(file, request)),
        visit_(visit) {}

  void run(std::optional<Capability> device) {
    const std::string title = describe_kernel(file_.index(), request_.kernel);
    if (kernel_.call() == nullptr) {
      throw_error(ErrorCode::invalid_argument, title + " has no `call`",
                  "Give it one in the manifest, or launch it with a grid and a block.");
    }
    for (const Architecture each : ruled_.rules.architectures) {
      if (device && !each.serves(*device)) continue;
      architecture_ = each;
      defaults_ = with_defaults(member(), request_.given, each);
      tried_ = 0;
      if (!pick(items(call_for(defaults_).choose()), 0, true)) return;
    }
    if (has_visited_) return;
    if (!refusal_.empty()) throw_error(ErrorCode::invalid_argument, refusal_);
    throw_error(ErrorCode::no_route,
                concat(title, " has no variant for a device of capability ",
                       device.value_or(Capability()).name()),
                "Rebuild the package with an architecture that serves it.");
  }

 private:
  [[nodiscard]] const MemberRules& member() const {
    return ruled_.rules.members[ruled_.query.member];
  }

  [[nodiscard]] const format::Call& call_for(const Values& values) const {
    const std::uint32_t position = case_for(member(), values, architecture_);
    const format::Call* const own =
        position != none ? at(kernel_.cases(), position)->call() : nullptr;
    return own != nullptr ? *own : *kernel_.call();
  }

  /// Gives values to the chosen axes from `depth` on. These return whether to go on.
  bool pick(const Tables<format::Chosen>& chosen, std::uint32_t depth, bool is_default) {
    if (depth == chosen.size()) return offer(is_default);
    const std::uint32_t axis = chosen.Get(depth)->axis();
    const std::uint32_t count = at(file_.index().axes(), axis)->values()->size();
    if (depth > 64) throw_inconsistent();
    Values& values = ruled_.query.given;
    if (values[axis] != none || !ruled_.query.needed.contains(axis))
      return pick(chosen, depth + 1, is_default);

    const std::uint32_t rows = chosen.Get(depth)->rows_axis();
    const std::uint32_t row = rows >= values.size()  ? none
                              : values[rows] != none ? values[rows]
                                                     : defaults_[rows];
    const auto* const order =
        row != none ? at(chosen.Get(depth)->orders(), row)->values() : nullptr;
    for (std::uint32_t i = 0; i <= (order != nullptr ? order->size() : count); ++i) {
      const std::uint32_t value = i == 0             ? defaults_[axis]
                                  : order != nullptr ? order->Get(i - 1)
                                                     : i - 1;
      if (value == none || (i > 0 && value == defaults_[axis])) continue;
      if (value >= count) throw_inconsistent();
      values[axis] = value;
      if (!pick(chosen, depth + 1, is_default && i == 0)) return false;
    }
    values[axis] = none;
    return true;
  }

  bool offer(bool is_default) {
    if (++tried_ > 2 * most_candidates) throw_inconsistent();
    const Resolution resolution = resolve(ruled_.rules, ruled_.query, architecture_);
    if (!resolution.offered()) {
      if (refusal_.empty())
        refusal_ = describe_refusal(file_.index(), request_.kernel, ruled_.rules, resolution);
      return true;
    }
    const auto recipe = make_recipe(file_, request_, resolution);
    if (!recipe) throw_inconsistent();
    has_visited_ = true;
    return visit_(*recipe, call_for(resolution.values), is_default);
  }

  const PackageFile& file_;
  const Request& request_;
  const format::Kernel& kernel_;
  RuledRequest ruled_;
  const VisitCandidate& visit_;
  Architecture architecture_;
  Values defaults_;
  std::uint64_t tried_ = 0;
  bool has_visited_ = false;
  std::string refusal_;
};

}  // namespace

void for_each_candidate(const PackageFile& file, const Request& request,
                        std::optional<Capability> device, const VisitCandidate& visit) {
  CandidateWalk(file, request, visit).run(device);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
