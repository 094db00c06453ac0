#include "plan/walk.hpp"

#include <set>

#include "base/hash.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

class SlotWalker {
 public:
  explicit SlotWalker(const Walk& walk) : walk_(walk) {}

  /// Those of the module's variant that the walk is below.
  Exclusions exclusions;
  std::uint32_t flavor = 0;

  void visit(std::uint32_t slot, const Values& values) {
    if (!seen_.insert(question(slot, values)).second) return;
    AxisSet free = walk_.parts[slot].own;
    std::erase_if(free, [&](std::uint32_t axis) { return values[axis] != none; });
    for_each_combination(every_value(walk_.sizes, free), values, [&](const Values& each) {
      const auto offered = find_offered(walk_.sizes, each, exclusions, walk_.budget);
      if (!offered) return;
      for (const std::uint32_t used : walk_.visit(slot, *offered).uses) visit(used, each);
    });
  }

 private:
  /// All that decides what is reached from a slot on: the values of its axes, and which terms of
  /// which exclusions are still open. An exclusion is known by its address in the rules.
  [[nodiscard]] Key question(std::uint32_t slot, const Values& values) const {
    KeyBuilder key;
    key.add(slot).add(flavor);
    for (const std::uint32_t axis : walk_.parts[slot].reached) key.add(values[axis]);
    for (const Condition* exclusion : exclusions) {
      if (!may_hold(*exclusion, values)) continue;
      key.add(reinterpret_cast<std::uintptr_t>(exclusion));
      for (const auto& term : *exclusion) key.add(values[term.first] == none);
    }
    walk_.budget.spend(2 + exclusions.size() / 2);
    return key.key();
  }

  const Walk& walk_;
  std::set<Key> seen_;
};

}  // namespace

void Walk::run(std::uint32_t module, Architecture architecture) const {
  SlotWalker slots(*this);
  const auto visit_module = [&](const Values& values) {
    slots.exclusions = exclusions_for(rules, values, architecture);
    const auto offered = find_offered(sizes, values, slots.exclusions, budget);
    if (!offered) return;
    const Variant variant = visit(module, *offered);
    slots.flavor = variant.flavor;
    for (const std::uint32_t slot : variant.uses) slots.visit(slot, values);
  };
  for_each_combination(every_value(sizes, parts[module].own), Values(sizes.size(), none),
                       visit_module);
}

}  // namespace kernpack::compiler
