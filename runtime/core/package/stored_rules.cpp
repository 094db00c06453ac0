#include "package/stored_rules.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

class RuleReader {
 public:
  explicit RuleReader(const format::Index& index) : index_(index) {}

  [[nodiscard]] MemberRules member(const format::Kernel& kernel) const {
    MemberRules rules{defaults(*kernel.defaults()), exclusions(kernel.excluded()), {}};
    for (const format::Case* stored : *kernel.cases()) {
      CaseRules& each = rules.cases.emplace_back();
      each.when = condition(*stored->when());
      for (const format::Target* target : *stored->architectures())
        each.architectures.push_back(architecture_of(*target));
      each.defaults = defaults(*stored->defaults());
      if (stored->excludes() || stored->excluded() != nullptr)
        each.excluded = exclusions(stored->excluded());
    }
    return rules;
  }

  [[nodiscard]] std::vector<Condition> exclusions(const Tables<format::Condition>* stored) const {
    std::vector<Condition> list;
    for (const format::Condition* each : items(stored)) {
      // Version 1 stores an empty list as one term that has no value.
      if (at(each->terms(), 0)->values()->size() > 0) list.push_back(condition(*each));
    }
    return list;
  }

 private:
  [[nodiscard]] std::uint32_t checked(std::uint32_t axis, std::uint32_t value) const {
    at(at(index_.axes(), axis)->values(), value);
    return value;
  }

  [[nodiscard]] Condition condition(const format::Condition& stored) const {
    Condition terms;
    for (const format::Term* term : *stored.terms()) {
      for (const std::uint32_t value : *term->values())
        terms[term->axis()].insert(checked(term->axis(), value));
    }
    return terms;
  }

  [[nodiscard]] Defaults defaults(const flatbuffers::Vector<const format::Setting*>& stored) const {
    Defaults list;
    for (const format::Setting* each : stored)
      list.emplace_back(each->axis(), checked(each->axis(), each->value()));
    return list;
  }

  const format::Index& index_;
};

}  // namespace

std::pair<Rules, std::uint32_t> read_rules(const PackageFile& file, std::uint32_t kernel) {
  const format::Index& index = file.index();
  const RuleReader reader(index);
  const std::uint32_t part = at(index.kernels(), kernel)->part();
  Rules rules{.impossible = reader.exclusions(at(index.parts(), part)->impossible())};
  std::uint32_t member = 0;
  for (std::uint32_t i = 0; i < index.kernels()->size(); ++i) {
    const format::Kernel& each = *index.kernels()->Get(i);
    if (i == kernel) member = rules.members.size();
    // In version 1 a kernel's own lists hold its module's too.
    if (i == kernel || (each.part() == part && file.header().version > 1))
      rules.members.push_back(reader.member(each));
  }
  return {std::move(rules), member};
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
