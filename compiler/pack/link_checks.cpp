#include "pack/link_checks.hpp"

#include <algorithm>
#include <mutex>

#include <kernpack/error.hpp>

#include "link/back_ends.hpp"
#include "pack/definition_checks.hpp"
#include "pack/state_checks.hpp"
#include "pack/trial_link.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::uint64_t max_static_shared_memory = 48U << 10U;

std::uint64_t shared_memory(const Link& link) {
  std::uint64_t total = 0;
  for (const Member& member : link.members) total += member.facts->shared_memory;
  return total;
}

const char* advice_on_undefined(const Recipe& recipe, const Error& error) {
  if (contains(error.cause(), "'__cudaCDP"))
    return ". It is the device runtime's: add libcudadevrt.a under `link`";
  const auto has_ir = [](const Ingredient& each) { return each.images(Form::lto).size() > 0; };
  const auto is_library_of_ir = [&](const Ingredient& each) {
    return each.piece->ready_made() && has_ir(each);
  };
  if (std::ranges::any_of(recipe.ingredients, is_library_of_ir) &&
      !std::ranges::all_of(recipe.ingredients, has_ir)) {
    return ". Name its slot under `uses`, or its file under `link`. Ready-made LTO-IR that has "
           "kernels of its own serves only other LTO-IR, so it needs `lto` among the `forms`, and "
           "no `debug`";
  }
  return ". Name its slot under `uses`, or its file under `link`";
}

class LinkChecker {
 public:
  LinkChecker(const Assembly& assembly, Diagnostics& diagnostics)
      : assembly_(assembly), plan_(assembly.plan), diagnostics_(diagnostics) {}

  void read_symbols() {
    for (const Witness& witness : plan_.witnesses) {
      const Link link = *assembly_.link_for(witness, witness.values);
      check(link);
      check_heaviest(witness, link);
    }
    for (const auto& [use, called] : calls_) {
      if (called) continue;
      const PartSpec& kernel = plan_.graph.parts[use.first].first();
      diagnostics_.warning(
          kernel.name.at, concat(kernel.title(), " never calls the ", use.second, " that it uses"));
    }
  }

  void link(const NvidiaLibrary& nvjitlink, unsigned jobs, ResultCache& cache) {
    std::mutex mutex;
    for_each_in_parallel(trials_.size(), jobs, [&](size_t number) {
      const auto& [link, suspect] = trials_[number];
      const Recipe& recipe = link.recipe;
      try {
        const std::string report = cache.get(KeyBuilder().add("trial link").add(recipe.key), [&] {
          return trial_link(assembly_.file(), recipe,
                            {.device = recipe.architecture.capability(), .nvjitlink = nvjitlink});
        });
        const std::scoped_lock lock(mutex);
        diagnostics_.note(concat(assembly_.describe(link), " for sm_", recipe.architecture.name()),
                          report);
      } catch (const Error& error) {
        const std::scoped_lock lock(mutex);
        std::string message = concat(assembly_.describe(link), " does not link for sm_",
                                     recipe.architecture.name(), ": ", error.cause());
        const auto* const wrong = dynamic_cast<const WrongLink*>(&error);
        if (wrong != nullptr && wrong->fault == WrongLink::Fault::undefined) {
          message += advice_on_undefined(recipe, error);
        }
        for (const std::string_view line : split(error.log(), '\n'))
          message += concat("\n  | ", line);
        diagnostics_.error(suspect.at(), message);
      }
    });
  }

 private:
  /// Asks for a real link, unless one was asked for the same reason.
  bool ask_trial(const Link& link, const Member& suspect, const std::string& reason) {
    if (!reasons_.insert(concat(link.recipe.architecture.name(), ' ', reason)).second) return false;
    if (linked_.insert(link.recipe.key).second) trials_.emplace_back(link, suspect);
    return true;
  }

  void check(const Link& link) {
    const std::vector<Member>& members = link.members;
    std::map<std::string_view, const Member*> providers;
    for (const Member& member : members) {
      for (const auto& [symbol, prototype] : member.facts->provides) {
        const Member& other = *providers.emplace(symbol, &member).first->second;
        if (&other != &member) report_duplicate(symbol, other, member);
      }
    }
    for (const Member& member : members) {
      for (const auto& [symbol, prototype] : member.facts->needs) {
        const auto provider = providers.find(symbol);
        // What cannot be seen may still be there: weak, or hidden in IR.
        if (provider == providers.end()) {
          ask_trial(link, member, concat(member.unit, " needs ", symbol));
        } else {
          check_call(member, symbol, *provider->second);
        }
      }
      note_calls(link, member);
    }
    for (const Member& member : members) {
      const size_t variant =
          member.facts->opaque ? member.variant - member.spec->variants.data() : 0;
      ask_trial(
          link, member.facts->opaque ? member : members[0],
          concat("unit ", member.unit, ' ', variant, member.facts->forwarded ? " forwarded" : ""));
    }
    if (ptxas_flags_of(link.recipe).asks_for_report)
      ask_trial(link, members[0], "report of " + link.recipe.key.name());
    if (const std::uint64_t total = shared_memory(link); total > max_static_shared_memory) {
      ask_trial(link, members[0], concat(members[0].unit, " has shared memory ", total));
    }
  }

  /// Two ready-made files with the same bytes are linked once.
  void report_duplicate(const std::string& symbol, const Member& first, const Member& second) {
    const auto files = [](const Member& member) {
      const auto& sources =
          member.spec->sources.empty() ? member.spec->shared_sources : member.spec->sources;
      return join(sources, ", ", [](const Text& source) { return source.value; });
    };
    for (const Text& source : first.spec->sources) {
      const auto& others = second.spec->sources;
      if (language_of(source.value) == Language::ready_made &&
          std::ranges::find(others, source.value, &Text::value) != others.end()) {
        return;
      }
    }
    diagnostics_.error(
        second.variant->owner.at,
        concat("'", demangle(symbol), "' is defined both by ", first.variant->owner.value, " (",
               files(first), ") and by ", second.variant->owner.value, " (", files(second),
               "), which are linked together. Make it inline if both mean the same by it, or else "
               "static"));
  }

  /// The linkers accept a call through another prototype, and make wrong code of it.
  void check_call(const Member& caller, const std::string& symbol, const Member& provider) {
    const std::string start =
        concat(caller.variant->owner.value, " calls '", demangle(symbol), "' as ");
    const std::string middle = concat(", but ", provider.variant->owner.value, " defines it as ");
    const auto called = caller.facts->foreign_calls.find(symbol);
    const auto declared = provider.facts->types.find(symbol);
    if (called != caller.facts->foreign_calls.end() && declared != provider.facts->types.end() &&
        !called->second.agrees_with(declared->second)) {
      diagnostics_.error(provider.at(), concat(start, called->second.name(), middle,
                                               declared->second.name(), ' ', prototype_legend));
      return;
    }
    const auto& needed = caller.facts->needs.at(symbol);
    const auto& provided = provider.facts->provides.at(symbol);
    if (!needed || !provided || needed->agrees_with(*provided)) return;
    diagnostics_.error(provider.at(), concat(start, needed->name(), middle, provided->name(),
                                             " (sizes in bytes)"));
  }

  void note_calls(const Link& link, const Member& slot) {
    for (const std::string& symbol : slot.facts->slot_symbols) {
      bool& called = calls_[{link.module, slot.variant->owner.value}];
      for (const Member& other : link.members)
        called |= other.facts->opaque || other.facts->needs.contains(symbol);
    }
  }

  /// Shared memory adds up over a link, so each witness is also tried with the slots that use most.
  void check_heaviest(const Witness& witness, Link heaviest) {
    const Axes& axes = plan_.manifest->axes;
    const Part& module = plan_.graph.parts[witness.part];
    Values best = witness.values;
    for (const std::uint32_t slot : module.reached_slots) {
      if (!slot_has_shared_memory(slot)) continue;
      AxisSet free;
      std::ranges::set_difference(plan_.graph.parts[slot].axes, module.axes,
                                  std::inserter(free, free.end()));
      Values values = best;
      for (const std::uint32_t axis : free) values[axis] = 0;
      do {
        const auto link = assembly_.link_for(witness, values);
        if (!link || shared_memory(*link) <= shared_memory(heaviest)) continue;
        heaviest = *link;
        best = values;
      } while (axes.advance(free, values));
    }
    if (best != witness.values) check(heaviest);
  }

  bool slot_has_shared_memory(std::uint32_t slot) {
    const auto [known, added] = slots_with_shared_memory_.emplace(slot, false);
    if (!added) return known->second;
    for (const Member& member : assembly_.members_of(slot))
      known->second |= member.facts->shared_memory > 0;
    return known->second;
  }

  const Assembly& assembly_;
  const Plan& plan_;
  Diagnostics& diagnostics_;
  std::vector<std::pair<Link, Member>> trials_;
  std::set<std::string> reasons_;
  std::set<Key> linked_;
  /// For each module and slot, whether any variant calls it.
  std::map<std::pair<std::uint32_t, std::string>, bool> calls_;
  std::map<std::uint32_t, bool> slots_with_shared_memory_;
};

}  // namespace

std::function<void()> check_links(const Assembly& assembly, const NvidiaLibrary& nvjitlink,
                                  unsigned jobs, ResultCache& cache, Diagnostics& diagnostics) {
  LinkChecker checker(assembly, diagnostics);
  checker.read_symbols();
  diagnostics.throw_if_errors();
  check_definitions(assembly, diagnostics);
  check_state(assembly, diagnostics);
  diagnostics.throw_if_errors();
  return [checker, &nvjitlink, jobs, &cache, &diagnostics]() mutable {
    checker.link(nvjitlink, jobs, cache);
    diagnostics.throw_if_errors();
  };
}

}  // namespace kernpack::compiler
