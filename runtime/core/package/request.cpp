#include "package/request.hpp"

#include <algorithm>
#include <set>

#include <kernpack/error.hpp>

#include "base/lists.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "call/candidates.hpp"
#include "package/stored_rules.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

[[noreturn]] void refuse(std::string_view cause) {
  throw_error(ErrorCode::invalid_argument, cause);
}

/// The kernel's own part and every slot that it may call, without what only callers' slots call.
std::set<std::uint32_t> parts_reached(const format::Index& index, const Request& request) {
  std::set<std::uint32_t> reached;
  std::vector<std::uint32_t> pending = {at(index.kernels(), request.kernel)->part()};
  while (!pending.empty()) {
    const format::Part& part = *at(index.parts(), pending.back());
    const bool added = reached.insert(pending.back()).second;
    pending.pop_back();
    if (!added || (part.slot() && request.slots.contains(view(part.name())))) continue;
    add_all(pending, *part.uses());
  }
  return reached;
}

/// The values of the last axis in the exclusion with which the request would be offered.
std::string alternatives(const format::Index& index, const Rules& rules,
                         const Resolution& refused) {
  const std::uint32_t position = refused.exclusion->rbegin()->first;
  const format::Axis& axis = *at(index.axes(), position);
  std::vector<std::string_view> offered;
  Values values = refused.values;
  for (values[position] = 0; values[position] < axis.values()->size(); ++values[position]) {
    const auto excludes = [&](const Condition* each) { return holds(*each, values); };
    if (std::ranges::none_of(exclusions_for(rules, values, refused.architecture), excludes))
      offered.push_back(view(axis.values()->Get(values[position])));
  }
  return offered.empty() ? "" : concat(". Valid for ", view(axis.name()), " here: ", join(offered));
}

}  // namespace

std::vector<std::string> strings_of(
    const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* list) {
  std::vector<std::string> strings;
  for (const flatbuffers::String* text : items(list)) strings.push_back(text->str());
  return strings;
}

std::string describe_kernel(const format::Index& index, std::uint32_t kernel) {
  return concat("kernel '", view(at(index.kernels(), kernel)->name()), "' of package '",
                view(index.name()), "'");
}

std::uint32_t find_kernel(const format::Index& index, std::string_view name) {
  std::vector<std::string> names;
  for (const format::Kernel* kernel : *index.kernels()) {
    if (view(kernel->name()) == name) return names.size();
    names.push_back(kernel->name()->str());
  }
  refuse(unknown_name("kernel", name, concat("in package '", view(index.name()), "'"), names));
}

std::uint32_t find_axis(const format::Index& index, std::uint32_t kernel, std::string_view name) {
  const auto& axes = *at(index.kernels(), kernel)->axes();
  for (const std::uint32_t axis : axes) {
    if (view(at(index.axes(), axis)->name()) == name) return axis;
  }
  std::vector<std::string> names;
  for (const std::uint32_t axis : axes) names.push_back(index.axes()->Get(axis)->name()->str());
  refuse(unknown_name("axis", name, "for " + describe_kernel(index, kernel), names));
}

std::uint32_t find_value(const format::Axis& axis, std::string_view value) {
  std::string_view wanted = value;
  if (axis.kind() == format::AxisKind::boolean) {
    const auto flag = parse_flag(value);
    if (flag) wanted = *flag ? "true" : "false";
  }
  for (std::uint32_t i = 0; i < axis.values()->size(); ++i) {
    if (view(axis.values()->Get(i)) == wanted) return i;
  }
  refuse(unknown_name("value", value, concat("for axis '", view(axis.name()), "'"),
                      strings_of(axis.values())));
}

Request parse_request(const format::Index& index, std::uint32_t kernel,
                      const std::vector<AxisValue>& values) {
  Request request{.kernel = kernel, .given = Values(index.axes()->size(), none)};
  for (const AxisValue& value : values) {
    const std::uint32_t axis = find_axis(index, kernel, value.axis);
    if (request.given[axis] != none) refuse(concat("axis '", value.axis, "' is given twice"));
    request.given[axis] = find_value(*index.axes()->Get(axis), value.value);
  }
  return request;
}

void check_request(const PackageFile& file, const Request& request) {
  const format::Index& index = file.index();
  std::vector<std::string> open;
  for (const std::uint32_t position : parts_reached(index, request)) {
    const format::Part& part = *index.parts()->Get(position);
    if (part.open()) open.push_back(part.name()->str());
    if (part.needs_code() && !request.slots.contains(view(part.name()))) {
      refuse(concat(describe_kernel(index, request.kernel), " needs code for its open slot '",
                    view(part.name()), "', which has no implementation of its own"));
    }
  }
  for (const auto& [slot, code] : request.slots) {
    if (std::ranges::find(open, slot) != open.end()) continue;
    refuse(unknown_name("open slot", slot, "for " + describe_kernel(index, request.kernel), open));
  }
  if (request.is_call)
    return for_each_candidate(file, request, std::nullopt, [](auto&&...) { return false; });
  const auto [rules, query] = with_rules(file, request);
  for (const Architecture& architecture : rules.architectures) {
    const Resolution resolution = resolve(rules, query, architecture);
    if (resolution.offered()) return;
    if (&architecture == &rules.architectures.back())
      refuse(describe_refusal(index, request.kernel, rules, resolution));
  }
}

std::vector<Architecture> architectures_of(const format::Index& index, std::uint32_t kernel) {
  std::vector<Architecture> architectures;
  for (const format::Grid* grid :
       *at(index.parts(), at(index.kernels(), kernel)->part())->grids()) {
    const Architecture built = architecture_of(*grid->architecture());
    architectures.insert(std::ranges::upper_bound(architectures, built, more_specific), built);
  }
  return architectures;
}

RuledRequest with_rules(const PackageFile& file, const Request& request) {
  const format::Index& index = file.index();
  RuledRequest ruled{.query = {.given = request.given}};
  std::tie(ruled.rules, ruled.query.member) = read_rules(file, request.kernel);
  std::vector<Architecture>& built = ruled.rules.architectures;
  built = architectures_of(index, request.kernel);
  built.erase(built.begin(), built.begin() + request.skipped);
  for (const std::uint32_t position : parts_reached(index, request)) {
    // An axis that only chose the implementation of a caller's slot needs no value.
    const format::Part& part = *index.parts()->Get(position);
    const bool replaced = part.slot() && request.slots.contains(view(part.name()));
    for (const std::uint32_t axis : *(replaced ? part.declared_axes() : part.axes())) {
      if (axis >= request.given.size()) throw_inconsistent();
      ruled.query.needed.insert(axis);
    }
  }
  return ruled;
}

std::string describe_refusal(const format::Index& index, std::uint32_t kernel, const Rules& rules,
                             const Resolution& resolution) {
  if (resolution.verdict == Resolution::Verdict::other_device)
    return "built for " + devices_served(resolution.architecture);
  if (resolution.verdict == Resolution::Verdict::missing_value) {
    const format::Axis& axis = *at(index.axes(), resolution.axis);
    return concat(describe_kernel(index, kernel), " needs a value for axis '", view(axis.name()),
                  "'. Valid: ", join(strings_of(axis.values())));
  }
  const std::string combination = join(*resolution.exclusion, " with ", [&](const auto& term) {
    const format::Axis& axis = *at(index.axes(), term.first);
    return concat(view(axis.name()), '=', view(at(axis.values(), resolution.values[term.first])));
  });
  return concat(describe_kernel(index, kernel), " does not offer ", combination,
                alternatives(index, rules, resolution));
}

std::vector<std::pair<std::string, std::string>> named_values(const format::Index& index,
                                                              std::uint32_t kernel,
                                                              const Values& values) {
  std::vector<std::pair<std::string, std::string>> named;
  for (const std::uint32_t position : *at(index.kernels(), kernel)->axes()) {
    const format::Axis& axis = *at(index.axes(), position);
    if (values[position] == none) continue;
    named.emplace_back(view(axis.name()), view(at(axis.values(), values[position])));
  }
  return named;
}

std::string describe_values(const format::Index& index, std::uint32_t kernel,
                            const Values& values) {
  std::string text;
  for (const auto& [axis, value] : named_values(index, kernel, values))
    text += concat(text.empty() ? "" : " ", axis, '=', value);
  return text;
}

std::string title_of(const format::Index& index, std::uint32_t kernel, const Values& values) {
  const std::string named = describe_values(index, kernel, values);
  return concat(view(index.name()), '.', view(at(index.kernels(), kernel)->name()),
                named.empty() ? "" : " ", named);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
