#include "plan/graph.hpp"

#include <algorithm>

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t max_slot_depth = 64;

class GraphBuilder {
 public:
  GraphBuilder(const Manifest& manifest, Diagnostics& diagnostics, Budget& budget)
      : manifest_(manifest), axes_(manifest.axes), diagnostics_(diagnostics), budget_(budget) {}

  Graph build() {
    add_parts();
    for (Part& part : graph_.parts) {
      for (const PartSpec* member : part.members) {
        part.axes.insert(member->axes.begin(), member->axes.end());
      }
      if (axes_.combinations(part.axes) > max_variants) {
        diagnostics_.fail(
            part.first().name.at,
            concat(part.first().title(), " varies over ", names(part.axes),
                   ", which is past the limit of 100,000 variants. Move axes to slots"));
      }
      for (const PartSpec* member : part.members) add_uses(part, *member);
    }
    states_.resize(graph_.parts.size());
    for (std::uint32_t part = 0; part < graph_.parts.size(); ++part) close(part);
    for (const Part& part : graph_.parts) {
      if (!part.is_slot()) check_kernels(part);
    }
    return std::move(graph_);
  }

 private:
  enum class State { untouched, on_path, closed };

  [[nodiscard]] std::string names(const AxisSet& axes) const {
    if (axes.empty()) return "no axis";
    return join(axes, ", ", [&](std::uint32_t axis) { return axes_[axis].name.value; });
  }

  void add_parts() {
    std::map<std::string, size_t> modules;
    for (const PartSpec& kernel : manifest_.kernels) {
      size_t position = graph_.parts.size();
      if (kernel.module) position = modules.emplace(kernel.module->value, position).first->second;
      if (position == graph_.parts.size()) {
        graph_.parts.push_back({kernel.module.value_or(kernel.name).value, {}});
      }
      graph_.kernels.emplace_back(position, graph_.parts[position].members.size());
      graph_.parts[position].members.push_back(&kernel);
    }
    for (const PartSpec& slot : manifest_.slots) {
      graph_.slots.emplace(slot.name.value, graph_.parts.size());
      graph_.parts.push_back({slot.name.value, {&slot}});
    }
  }

  void add_uses(Part& part, const PartSpec& member) {
    budget_.blame(member.name.at);
    for (const Definition* definition : definitions_of(member)) {
      for (const Text& text : definition->uses.value_or(std::vector<Text>())) {
        AxisSet mentioned;
        Diagnostics problems("", "");
        axes_.mention(text, mentioned, problems);
        if (problems.has_errors() || axes_.combinations(mentioned) == 0) continue;
        budget_.spend(axes_.combinations(mentioned));
        Values values(axes_.all().size(), 0);
        do {
          add_use(part, member, axes_.expand(text, values));
        } while (axes_.advance(mentioned, values));
      }
    }
  }

  void add_use(Part& part, const PartSpec& member, const Text& name) {
    const auto slot = graph_.slots.find(name.value);
    if (slot != graph_.slots.end()) {
      part.uses.insert(slot->second);
      own_uses_[&member].emplace(slot->second, name.at);
      return;
    }
    std::vector<std::string> valid;
    valid.reserve(manifest_.slots.size());
    for (const PartSpec& each : manifest_.slots) valid.push_back(each.name.value);
    diagnostics_.error(name.at, unknown_name("slot", name.value, "", valid));
  }

  void close(std::uint32_t position) {
    if (states_[position] != State::untouched) return;
    Part& part = graph_.parts[position];
    if (path_.size() > max_slot_depth) {
      diagnostics_.fail(part.first().name.at, "slots call each other past the limit of 64 deep");
    }
    states_[position] = State::on_path;
    path_.push_back(position);
    part.reached_axes = part.axes;
    for (const std::uint32_t used : part.uses) {
      if (states_[used] == State::on_path) {
        const std::vector<std::uint32_t> cycle(std::ranges::find(path_, used), path_.end());
        const auto name = [&](std::uint32_t each) { return graph_.parts[each].name; };
        diagnostics_.error(own_uses_[&part.first()][used],
                           concat("slots call each other in a cycle: ", join(cycle, " -> ", name),
                                  " -> ", name(used)));
        continue;
      }
      close(used);
      const Part& slot = graph_.parts[used];
      budget_.spend(4 * slot.reached_slots.size());
      part.reached_axes.insert(slot.reached_axes.begin(), slot.reached_axes.end());
      part.reached_slots.insert(slot.reached_slots.begin(), slot.reached_slots.end());
      part.reached_slots.insert(used);
    }
    path_.pop_back();
    states_[position] = State::closed;
  }

  void check_clause(const Part& part, const PartSpec& kernel, const Clause& clause) {
    for (const auto& [axis, values] : clause.terms) {
      if (part.reached_axes.contains(axis)) continue;
      diagnostics_.error(clause.at, concat("neither ", kernel.title(), " nor its slots vary over '",
                                           axes_[axis].name.value, "'; they vary over ",
                                           names(part.reached_axes)));
    }
  }

  void check_kernels(const Part& part) {
    // After other errors the axes of a kernel are not known, and these would mislead.
    if (!axes_known_) axes_known_ = !diagnostics_.has_errors();
    if (!*axes_known_) return;
    std::optional<AxisSet> agreed;
    for (const PartSpec* kernel : part.members) {
      AxisSet reached = kernel->axes;
      for (const auto& [slot, at] : own_uses_[kernel]) {
        const AxisSet& more = graph_.parts[slot].reached_axes;
        reached.insert(more.begin(), more.end());
      }
      if (!agreed) agreed = reached;
      if (reached != *agreed) {
        diagnostics_.error(kernel->module->at,
                           concat("the kernels of module '", part.name, "' must agree on axes: ",
                                  kernel->title(), " has ", names(reached), ", and ",
                                  part.first().title(), " has ", names(*agreed)));
      }
      for (const PrelinkSpec& prelink : kernel->prelink)
        check_clause(part, *kernel, prelink.values);
      for (const Definition* definition : definitions_of(*kernel)) {
        check_clause(part, *kernel, definition->defaults);
        for (const auto* clauses : {&definition->exclude, &definition->only}) {
          for (const Clause& clause : clauses->value_or(std::vector<Clause>()))
            check_clause(part, *kernel, clause);
        }
      }
    }
  }

  const Manifest& manifest_;
  const Axes& axes_;
  Diagnostics& diagnostics_;
  Budget& budget_;
  Graph graph_;
  std::map<const PartSpec*, std::map<std::uint32_t, Location>> own_uses_;
  std::vector<State> states_;
  std::vector<std::uint32_t> path_;
  std::optional<bool> axes_known_;
};

}  // namespace

std::vector<const Definition*> definitions_of(const PartSpec& part) {
  std::vector<const Definition*> definitions = {&part.definition};
  for (const CaseSpec& option : part.cases) definitions.push_back(&option.definition);
  return definitions;
}

Graph make_graph(const Manifest& manifest, Diagnostics& diagnostics, Budget& budget) {
  return GraphBuilder(manifest, diagnostics, budget).build();
}

}  // namespace kernpack::compiler
