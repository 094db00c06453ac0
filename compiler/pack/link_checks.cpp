#include "pack/link_checks.hpp"

#include <algorithm>
#include <mutex>

#include <kernpack/error.hpp>

#include "build/parallel.hpp"
#include "build/symbols.hpp"
#include "pack/trial_link.hpp"

namespace kernpack::compiler {
namespace {

constexpr std::uint64_t max_static_shared_memory = 48U << 10U;

/// A variant in a link.
struct Member {
  std::uint32_t unit;
  const UnitSpec* spec;
  const VariantSpec* variant;
  const VariantFacts* facts;

  [[nodiscard]] std::string title() const { return spec->describe(*variant); }
  [[nodiscard]] Location at() const {
    if (!variant->entries.empty()) return variant->entries[0].code.at;
    return variant->impl.value.empty() ? spec->title.at : variant->impl.at;
  }
};

class LinkChecker {
 public:
  LinkChecker(const Plan& plan, const PackageFacts& facts, const PackageFile& file,
              Diagnostics& diagnostics)
      : plan_(plan), facts_(facts), file_(file), diagnostics_(diagnostics) {}

  void read_symbols() {
    for (const Witness& witness : plan_.witnesses) {
      const Recipe recipe = *recipe_for(witness, witness.values);
      check(recipe);
      check_heaviest(witness, recipe);
    }
    check_shared_variables();
    for (const auto& [use, called] : calls_) {
      if (called) continue;
      const PartSpec& kernel = plan_.graph.parts[use.first].first();
      diagnostics_.warning(
          kernel.name.at, concat(kernel.title(), " never calls the ", use.second, " that it uses"));
    }
  }

  void link(const NvidiaLibrary& nvjitlink, unsigned jobs) {
    std::mutex mutex;
    for_each_in_parallel(trials_.size(), jobs, [&](size_t number) {
      const auto& [recipe, suspect] = trials_[number];
      try {
        trial_link(file_, recipe,
                   {.device = recipe.architecture.capability(), .nvjitlink = nvjitlink});
      } catch (const Error& error) {
        const std::scoped_lock lock(mutex);
        std::string message = concat(describe(recipe), " does not link for sm_",
                                     recipe.architecture.name(), ": ", error.cause());
        if (error.cause().starts_with("nothing defines")) {
          message += ". Name its slot under `uses`, or its file under `link`";
        }
        for (const std::string_view line : split(error.log(), '\n'))
          message += concat("\n  | ", line);
        diagnostics_.error(suspect.at(), message);
      }
    });
  }

 private:
  struct Sharing {
    std::string name;
    bool written = false;
    /// For each module that reaches the variable, whether it lists it.
    std::map<std::uint32_t, bool> modules;
  };

  [[nodiscard]] std::optional<Recipe> recipe_for(const Witness& witness,
                                                 const Values& values) const {
    const auto* const first = plan_.graph.parts[witness.part].members[0];
    const Request request{
        .kernel = static_cast<std::uint32_t>(first - plan_.manifest->kernels.data()),
        .given = values};
    try {
      return make_recipe(file_, request, witness.architecture,
                         complete(file_.index(), request, witness.architecture));
    } catch (const Error& error) {
      if (values == witness.values) throw;
      return std::nullopt;
    }
  }

  [[nodiscard]] std::string describe(const Recipe& recipe) const {
    const auto values = named_values(file_.index(), recipe.kernel, recipe.values);
    std::string title = plan_.manifest->kernels[recipe.kernel].title();
    if (values.empty()) return title;
    return concat(
        title, " (",
        join(values, ", ", [](const auto& each) { return each.first + '=' + each.second; }), ')');
  }

  [[nodiscard]] Member member_at(std::uint32_t unit, std::uint32_t position,
                                 Architecture architecture) const {
    const UnitSpec& spec = plan_.units[unit];
    const size_t built =
        std::ranges::find(spec.architectures, architecture) - spec.architectures.begin();
    return {unit, &spec, &spec.variants[position], &facts_[unit][built][position]};
  }

  [[nodiscard]] std::vector<Member> members_of(const Recipe& recipe) const {
    std::vector<Member> members;
    members.reserve(recipe.places.size());
    for (const format::Cell& cell : recipe.places)
      members.push_back(member_at(cell.unit(), cell.position(), recipe.architecture));
    return members;
  }

  [[nodiscard]] std::uint64_t shared_memory(const Recipe& recipe) const {
    std::uint64_t total = 0;
    for (const Member& member : members_of(recipe)) total += member.facts->shared_memory;
    return total;
  }

  /// Asks for a real link, unless one was asked for the same reason.
  bool ask_trial(const Recipe& recipe, const Member& suspect, const std::string& reason) {
    if (!reasons_.insert(concat(recipe.architecture.name(), ' ', reason)).second) return false;
    if (linked_.insert(recipe.key).second) trials_.emplace_back(recipe, suspect);
    return true;
  }

  void check(const Recipe& recipe) {
    const std::vector<Member> members = members_of(recipe);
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
          ask_trial(recipe, member, concat(member.unit, " needs ", symbol));
        } else {
          check_call(member, symbol, *provider->second);
        }
      }
      note_slots_and_variables(recipe, members, member);
    }
    for (const Member& member : members) {
      const size_t variant =
          member.facts->opaque ? member.variant - member.spec->variants.data() : 0;
      ask_trial(recipe, member.facts->opaque ? member : members[0],
                concat("unit ", member.unit, ' ', variant));
    }
    if (const std::uint64_t total = shared_memory(recipe); total > max_static_shared_memory) {
      ask_trial(recipe, members[0], concat(members[0].unit, " has shared memory ", total));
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
      if (source_kind(source.value) == SourceKind::ready_made &&
          std::ranges::find(others, source.value, &Text::value) != others.end()) {
        return;
      }
    }
    diagnostics_.error(
        second.spec->title.at,
        concat("'", demangle(symbol), "' is defined both by ", first.spec->title.value, " (",
               files(first), ") and by ", second.spec->title.value, " (", files(second),
               "), which are linked together. Make it inline, or define it in one place"));
  }

  /// The linkers accept a call through another prototype, and make wrong code of it.
  void check_call(const Member& caller, const std::string& symbol, const Member& provider) {
    const std::string start =
        concat(caller.spec->title.value, " calls '", demangle(symbol), "' as ");
    const std::string middle = concat(", but ", provider.spec->title.value, " defines it as ");
    const auto called = caller.facts->foreign_calls.find(symbol);
    const auto declared = provider.facts->types.find(symbol);
    if (called != caller.facts->foreign_calls.end() && declared != provider.facts->types.end() &&
        !types_agree(called->second, declared->second)) {
      diagnostics_.error(provider.at(), concat(start, called->second, middle, declared->second, ' ',
                                               types_legend));
      return;
    }
    const std::string& needed = caller.facts->needs.at(symbol);
    const std::string& provided = provider.facts->provides.at(symbol);
    if (needed.empty() || provided.empty() || needed == provided) return;
    diagnostics_.error(provider.at(), concat(start, needed, middle, provided, " (sizes in bytes)"));
  }

  void note_slots_and_variables(const Recipe& recipe, const std::vector<Member>& members,
                                const Member& member) {
    const std::uint32_t module = file_.index().kernels()->Get(recipe.kernel)->part();
    for (const auto& [key, variable] : member.facts->variables) {
      Sharing& sharing = variables_[key];
      sharing.name = variable.name;
      sharing.written |= variable.written || variable.listed;
      sharing.modules[module] |= variable.listed;
    }
    const std::string& symbol = member.facts->slot_symbol;
    if (symbol.empty()) return;
    const std::string& title = member.spec->title.value;
    bool& called = calls_[{module, title}];
    for (const Member& other : members) {
      called |= other.facts->opaque || other.facts->needs.contains(symbol);
      if (std::ranges::find(other.facts->own_functions, symbol) == other.facts->own_functions.end())
        continue;
      diagnostics_.error(
          member.variant->function.at,
          concat("the sources of ", other.spec->title.value, " define '", demangle(symbol),
                 "', so it would ignore ", title, ". A slot's function is only declared"));
    }
  }

  /// Shared memory adds up over a link, so each witness is also tried with the slots that use most.
  void check_heaviest(const Witness& witness, Recipe heaviest) {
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
        const auto recipe = recipe_for(witness, values);
        if (!recipe || shared_memory(*recipe) <= shared_memory(heaviest)) continue;
        heaviest = *recipe;
        best = values;
      } while (axes.advance(free, values));
    }
    if (best != witness.values) check(heaviest);
  }

  bool slot_has_shared_memory(std::uint32_t slot) {
    const auto [known, added] = slots_with_shared_memory_.emplace(slot, false);
    if (!added) return known->second;
    for (const auto& [key, places] : plan_.grids) {
      for (const Place place : key.part == slot ? places : std::vector<Place>()) {
        if (place.unit == unset) continue;
        known->second |=
            member_at(place.unit, place.position, plan_.architectures[key.architecture])
                .facts->shared_memory > 0;
      }
    }
    return known->second;
  }

  void check_shared_variables() {
    for (const auto& [key, sharing] : variables_) {
      const auto unlisted =
          std::ranges::find_if(sharing.modules, [](const auto& each) { return !each.second; });
      if (!sharing.written || sharing.modules.size() < 2 || unlisted == sharing.modules.end())
        continue;
      const auto other =
          unlisted == sharing.modules.begin() ? std::next(unlisted) : sharing.modules.begin();
      const PartSpec& kernel = plan_.graph.parts[unlisted->first].first();
      diagnostics_.error(
          kernel.name.at,
          concat(kernel.title(), " and ", plan_.graph.parts[other->first].first().title(),
                 " both reach the mutable variable '", sharing.name,
                 "', and each would get its own copy. ",
                 "Give them one `module` to share it, or list it under the `globals` of both"));
    }
  }

  const Plan& plan_;
  const PackageFacts& facts_;
  const PackageFile& file_;
  Diagnostics& diagnostics_;
  std::vector<std::pair<Recipe, Member>> trials_;
  std::set<std::string> reasons_;
  std::set<Key> linked_;
  std::map<std::string, Sharing> variables_;
  /// For each module and slot, whether any variant calls it.
  std::map<std::pair<std::uint32_t, std::string>, bool> calls_;
  std::map<std::uint32_t, bool> slots_with_shared_memory_;
};

}  // namespace

void check_links(const Plan& plan, const PackageFacts& facts, const PackageFile& file,
                 const NvidiaLibrary& nvjitlink, unsigned jobs, Diagnostics& diagnostics) {
  LinkChecker checker(plan, facts, file, diagnostics);
  checker.read_symbols();
  diagnostics.throw_if_errors();
  checker.link(nvjitlink, jobs);
  diagnostics.throw_if_errors();
}

}  // namespace kernpack::compiler
