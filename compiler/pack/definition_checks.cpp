#include "pack/definition_checks.hpp"

#include <algorithm>
#include <utility>

#include "code/symbol_names.hpp"
#include "step/inspection.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr const char* same_macros = "the same `defines` and headers";

/// Compares two units that are linked together.
class PairChecker {
 public:
  PairChecker(const Member& first, const Member& second, Diagnostics& diagnostics)
      : first_(first),
        second_(second),
        a_(first.unit_facts->definitions),
        b_(second.unit_facts->definitions),
        types_{a_.records, b_.records},
        diagnostics_(diagnostics) {}

  void check() {
    for (const auto& [symbol, mine] : a_.symbols) {
      const auto found = b_.symbols.find(symbol);
      if (found == b_.symbols.end()) continue;
      const Meaning& theirs = found->second;
      if (mine.defined && theirs.defined) {
        compare_definitions(symbol, mine, theirs);
      } else if (mine.defined ? theirs.reached : theirs.defined && mine.reached) {
        compare_prototypes(symbol, mine, theirs);
      }
    }
    add_records_within(a_.records, shared_);
    for (const auto& [name, mine] : a_.records) {
      const auto theirs = b_.records.find(name);
      if (theirs != b_.records.end() && !types_.agree(mine, theirs->second))
        report_record(name, mine);
    }
  }

 private:
  [[nodiscard]] std::string both() const {
    return concat(first_.variant->owner.value, " and ", second_.variant->owner.value);
  }

  void report(bool certain, const std::string& message) {
    const Location at = second_.variant->owner.at;
    certain ? diagnostics_.error(at, message) : diagnostics_.warning(at, message);
  }

  void compare_definitions(const std::string& symbol, const Meaning& mine, const Meaning& theirs) {
    const bool merged = mine.replaceable && theirs.replaceable && (mine.weak || theirs.weak);
    if (!merged || (!mine.reached && !theirs.reached)) return;
    shared_.insert(mine.records.begin(), mine.records.end());
    if (mine.digest == theirs.digest) return;
    // The toolkit words one function in several ways, as for each C++ standard.
    const bool own = mine.own || theirs.own;
    if (!own && std::exchange(toolkit_reported_, true)) return;
    report(own, concat(both(), " define '", demangle(symbol),
                       "' differently, and the link would keep one definition for both. ",
                       own ? "Make it `static`, so that each keeps its own, or give them "
                           : "It is the toolkit's: give them one `std`, and ",
                       same_macros));
  }

  void compare_prototypes(const std::string& symbol, const Meaning& mine, const Meaning& theirs) {
    add_records_named(mine.type, shared_);
    crossing_ += demangle(symbol) + ' ';
    if (types_.agree(mine.type, theirs.type)) return;
    const auto [user, owner] =
        mine.defined ? std::pair(&second_, &first_) : std::pair(&first_, &second_);
    const auto [declared, defined] =
        mine.defined ? std::pair(&theirs, &mine) : std::pair(&mine, &theirs);
    diagnostics_.error(owner->at(),
                       concat(user->variant->owner.value, " declares '", demangle(symbol), "' as ",
                              describe(declared->type), ", but ", owner->variant->owner.value,
                              " defines it as ", describe(defined->type)));
  }

  void report_record(const std::string& name, const Record& record) {
    // A scoped enumeration is listed as its integer, and shows only in a function's symbol.
    const bool is_enumeration = record.kind == Record::Kind::enumeration;
    const bool shared =
        shared_.contains(name) || (is_enumeration && contains(crossing_, demangle(name)));
    if (!shared && name.starts_with("unnamed")) return;
    report(shared && record.own,
           concat(both(), " give the type '", demangle(name), "' different ",
                  is_enumeration ? "values" : "layouts",
                  shared ? ", and both work on it" : ", so neither may hand one to the other",
                  ". Give them ", same_macros, shared ? "" : ", or rename one of the types"));
  }

  const Member &first_, &second_;
  const Definitions &a_, &b_;
  TypeComparison types_;
  Diagnostics& diagnostics_;
  /// The records that pass between the two, or that merged code works on.
  std::set<std::string> shared_;
  std::string crossing_;
  bool toolkit_reported_ = false;
};

/// `slot` is the member that the request chose to define a slot's function.
void check_slot(const Link& link, const Member& slot, Diagnostics& diagnostics) {
  const std::vector<std::string>& chosen = slot.facts->slot_symbols;
  for (const Member& other : link.members) {
    if (&other == &slot) continue;
    const auto& symbols = other.unit_facts->definitions.symbols;
    for (size_t i = 0; i < chosen.size(); ++i) {
      const auto own = symbols.find(chosen[i]);
      if (own == symbols.end() || !own->second.defined || !own->second.reached) continue;
      diagnostics.error(slot.variant->functions[i].function.at,
                        concat("the sources of ", other.variant->owner.value, " define '",
                               demangle(chosen[i]), "', so it would ignore ",
                               slot.variant->owner.value, ". A slot's function is only declared"));
    }
    // Under LTO the slot's whole unit is in the link, and would answer.
    for (const auto& [symbol, prototype] : other.facts->needs) {
      const auto provides = [&](const Member& each) {
        return each.facts->provides.contains(symbol);
      };
      const auto binds = [&](const VariantFacts& each) {
        return std::ranges::count(each.slot_symbols, symbol) > 0;
      };
      if (binds(*slot.facts) || std::ranges::any_of(link.members, provides)) continue;
      if (std::ranges::any_of(slot.unit_facts->variants, binds))
        diagnostics.error(other.at(), describe_other_instance(other.title(), symbol, chosen));
    }
  }
}

}  // namespace

std::optional<std::string> changed_by_company(const Member& part, const Member& whole) {
  const Definitions& alone = part.unit_facts->definitions;
  const Definitions& together = whole.unit_facts->definitions;
  for (const auto& [name, wording] : alone.wordings) {
    const auto found = together.wordings.find(name);
    if (found == together.wordings.end() || found->second == wording) continue;
    const auto is_slot = [&](const VariantFacts& each) {
      return std::ranges::count(each.slot_symbols, name, source_name) > 0;
    };
    if (std::ranges::none_of(part.unit_facts->variants, is_slot)) return name;
  }
  TypeComparison types{alone.records, together.records};
  for (const auto& [name, record] : alone.records) {
    const auto found = together.records.find(name);
    if (record.own && !name.starts_with("unnamed") && found != together.records.end() &&
        !types.agree(record, found->second))
      return demangle(name);
  }
  return std::nullopt;
}

std::optional<std::string> redirected_by_company(const Member& part, const Member& whole) {
  const VariantFacts &alone = *part.facts, &together = *whole.facts;
  for (size_t i = 0; i < part.variant->entries.size(); ++i) {
    const EntrySpec& entry = part.variant->entries[i];
    // The kernel that calls a body has a made-up name.
    const bool same = entry.is_body ? alone.root_wordings[i] == together.root_wordings[i]
                                    : source_name(alone.roots[i]) == source_name(together.roots[i]);
    if (!same || alone.launch_directives[i] != together.launch_directives[i])
      return entry.code.value;
  }
  for (size_t i = 0; i < alone.globals.size(); ++i) {
    if (std::ranges::count(together.globals, alone.globals[i]) == 0)
      return part.variant->globals[i].value;
  }
  const auto& wordings = whole.unit_facts->definitions.wordings;
  for (size_t i = 0; i < alone.slot_symbols.size(); ++i) {
    // A function that nothing calls is not in the whole program.
    const auto slot = wordings.find(source_name(alone.slot_symbols[i]));
    if (slot != wordings.end() && slot->second != alone.root_wordings[i])
      return part.variant->functions[i].impl.value;
  }
  return std::nullopt;
}

void check_definitions(const Assembly& assembly, Diagnostics& diagnostics) {
  std::set<std::pair<const UnitFacts*, const UnitFacts*>> compared;
  assembly.for_each_link([&](const Link& link) {
    for (const Member& second : link.members) {
      if (!second.facts->slot_symbols.empty()) check_slot(link, second, diagnostics);
      for (const Member* first = link.members.data(); first != &second; ++first) {
        if (compared.emplace(first->unit_facts, second.unit_facts).second)
          PairChecker(*first, second, diagnostics).check();
      }
    }
  });
}

}  // namespace kernpack::compiler
