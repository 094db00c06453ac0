// The part of a CallPlan that names its candidates, and reads and explains their tables.
#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "call/call_plan.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

bool same_requirement(const Formula& a, const Formula& b) { return a.nodes() == b.nodes(); }

}  // namespace

bool Candidate::has_requirements_of(const Candidate& other) const {
  return std::ranges::equal(requirements, other.requirements, same_requirement);
}

void CallPlan::identify(Candidate& candidate, const Recipe& recipe) const {
  KeyBuilder key;
  key.add(title).add(describe_values(index_, kernel_, recipe.values));
  key.add(recipe.architecture.name());
  for (const LinkedVariant& each : recipe.variants) key.add(each.code);
  key.add(candidate.call->cooperative()).add(candidate.call->programmatic());
  for (const Formulas* list : candidate.launch_formulas()) {
    // A stricter `requires` leaves what was measured as true as it was.
    if (list == &candidate.requirements) continue;
    key.add(list->size());
    for (const Formula& formula : *list) {
      key.add(view(formula.expression().text()));
      for (const format::Name* name : items(formula.expression().names())) {
        if (name->axis() >= 0)
          key.add(copy_at<std::int64_t>(name->values(), recipe.values.at(name->axis())));
      }
    }
  }
  candidate.id = key.key().low >> 16U;
}

std::uint32_t CallPlan::find_candidate(std::string_view id) const {
  const auto number = parse_number<std::uint64_t>(id, 16);
  for (std::uint32_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].id == number) return i;
  }
  return ChoiceTable::stale;
}

bool CallPlan::add_table(const TuningLines& line, std::string_view origin, bool is_for_model) {
  if (line.fields.size() < 6) line.refuse("its table is incomplete");
  const std::uint32_t position = find_candidate(line.fields[3]);
  if (position == ChoiceTable::stale) return false;
  Candidate& usual = candidates[position];
  ChoiceTable& table = usual.table;
  if (!table.branches.empty() && table.is_for_model >= is_for_model) return true;
  table.is_for_model = is_for_model;
  table.source = concat("the table for ", line.fields[1], " in ", origin, '\n');
  const size_t start = table.source.size();
  table.source += line.fields[4];
  const std::vector<std::string_view> words = split(line.fields[4], ' ');
  table.branches = std::vector<ChoiceTable::Branch>(words.size());

  // Until a branch's second side begins, its target is the branch that waits before it.
  std::uint32_t waiting = none;
  bool is_fresh = true;
  for (std::uint32_t i = 0; i < words.size(); ++i) {
    ChoiceTable::Branch& branch = table.branches[i];
    const std::string_view word = words[i];
    if (const size_t sign = word.find('<'); sign <= UINT8_MAX) {
      std::uint32_t element = 0;
      branch.size = node_named(word.substr(0, sign), {entry, usual.values, sizes}, element);
      const auto limit = parse_number<std::int64_t>(word.substr(sign + 1));
      if (!limit || branch.is_leaf() || branch.size.argument >= arguments_passed()) break;
      branch.limit = *limit;
      branch.name_start = start + (word.data() - line.fields[4].data());
      branch.name_length = sign;
      branch.target = std::exchange(waiting, i);
      continue;
    }
    branch.target = word == "default" ? ChoiceTable::keeps_default
                    : word == "far"   ? ChoiceTable::far
                                      : find_candidate(word);
    is_fresh &= branch.target != ChoiceTable::stale;
    branch.needs_check =
        branch.target < candidates.size() && !candidates[branch.target].has_requirements_of(usual);
    if (waiting == none && i + 1 == words.size()) return is_fresh;
    if (waiting == none) break;
    waiting = std::exchange(table.branches[waiting].target, i + 1);
  }
  line.refuse("its table is no tree over the call's sizes");
}

void CallPlan::add_tables(std::string_view text, std::string_view origin, std::string_view device) {
  const std::string_view capability = device.substr(0, device.find(' ') + 1);
  for (TuningLines line(text, origin); line.next();) {
    if (line.fields[0] != title || line.fields[2] != "table") continue;
    is_tuned_somewhere_ = true;
    if (!line.fields[1].starts_with(capability)) continue;
    if (!add_table(line, origin, line.fields[1] == device))
      warn_once(concat(origin, ": ", title, " has changed since it was tuned. Tune it again"));
  }
}

void CallPlan::use_tuning(std::string_view device, const Settings& settings) {
  for (const std::string_view path : split(settings.tuning ? settings.tuning->c_str() : "", ':'))
    add_tables(read_file(std::string(path)), path, device);
  add_tables(view(at(index_.kernels(), kernel_)->tuning()), "the package", device);
}

std::string CallPlan::describe_table(size_t usual, size_t chosen, Addresses arguments) const {
  const ChoiceTable& table = candidates[usual].table;
  if (table.branches.empty()) return is_tuned_somewhere_ ? "no table serves it here" : "";
  const std::string_view source = table.source;
  const ChoiceTable::Branch* branch = table.branches.data();
  std::string path;
  while (!branch->is_leaf()) {
    const ChoiceTable::Branch* const next = table.after(branch, arguments);
    const bool is_below = next == branch + 1;
    const ChoiceTable::Branch& other = is_below ? table.branches[branch->target] : branch[1];
    bool is_news = other.target != ChoiceTable::far;
    // A later test of the same size in the same direction says more.
    for (const auto* later = next; !later->is_leaf();) {
      const auto* const test = std::exchange(later, table.after(later, arguments));
      is_news &= test->size != branch->size || (later == test + 1) != is_below;
    }
    if (is_news || next->target == ChoiceTable::far) {
      path += concat(path.empty() ? ", since " : " and ",
                     source.substr(branch->name_start, branch->name_length),
                     is_below ? " < " : " >= ", branch->limit);
    }
    branch = next;
  }
  const std::uint32_t leaf = branch->target;
  return concat(source.substr(0, source.find('\n')),
                leaf == chosen                       ? " chose it"
                : leaf == ChoiceTable::keeps_default ? " has none faster"
                : leaf == ChoiceTable::far           ? " was measured far from these sizes"
                : leaf == ChoiceTable::stale         ? " has a variant that has changed"
                                                     : " has a variant that cannot take this call",
                path);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
