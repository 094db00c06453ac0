#include "package/request.hpp"

#include <algorithm>
#include <set>

#include <kernpack/error.hpp>

#include "base/settings.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(ErrorCode::invalid_argument, cause);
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
    pending.insert(pending.end(), part.uses()->begin(), part.uses()->end());
  }
  return reached;
}

std::uint32_t& value_of(Assignment& values, std::uint32_t axis) {
  if (axis >= values.size()) throw_inconsistent();
  return values[axis];
}

void fill(Assignment& values, const flatbuffers::Vector<const format::Setting*>& defaults) {
  for (const format::Setting* setting : defaults) {
    std::uint32_t& value = value_of(values, setting->axis());
    if (value == none) value = setting->value();
  }
}

/// The first case that matches, or null.
const format::Case* case_for(const format::Kernel& kernel, const Assignment& values,
                             Architecture architecture) {
  for (const format::Case* option : *kernel.cases()) {
    const auto& built = *option->architectures();
    const auto is_wanted = [&](const auto* each) { return architecture_of(*each) == architecture; };
    if (std::any_of(built.begin(), built.end(), is_wanted) && holds(*option->when(), values)) {
      return option;
    }
  }
  return nullptr;
}

Assignment with_defaults(const format::Kernel& kernel, Assignment values,
                         Architecture architecture) {
  Assignment plain = values;
  fill(plain, *kernel.defaults());
  if (const auto* option = case_for(kernel, plain, architecture)) fill(values, *option->defaults());
  fill(values, *kernel.defaults());
  return values;
}

using Conditions = flatbuffers::Vector<flatbuffers::Offset<format::Condition>>;

/// The values of the last axis in `broken` with which no exclusion holds.
std::string alternatives(const format::Index& index, const format::Condition& broken,
                         const Conditions& exclusions, Assignment values) {
  if (broken.terms()->size() == 0) return {};
  const std::uint32_t position = at(broken.terms(), broken.terms()->size() - 1)->axis();
  const format::Axis& axis = *at(index.axes(), position);
  std::vector<std::string_view> offered;
  for (std::uint32_t value = 0; value < axis.values()->size(); ++value) {
    values[position] = value;
    const auto excludes = [&](const format::Condition* each) { return holds(*each, values); };
    if (std::any_of(exclusions.begin(), exclusions.end(), excludes)) continue;
    offered.push_back(view(axis.values()->Get(value)));
  }
  return offered.empty() ? "" : concat(". Valid for ", view(axis.name()), " here: ", join(offered));
}

}  // namespace

std::vector<std::string> strings_of(
    const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* list) {
  std::vector<std::string> strings;
  for (const flatbuffers::String* text : *list) strings.push_back(text->str());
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
  const auto& axes = *at(index.kernels(), kernel)->axes();
  Request request{.kernel = kernel, .given = Assignment(index.axes()->size(), none)};
  for (const AxisValue& value : values) {
    const auto name = [&](std::uint32_t axis) { return view(at(index.axes(), axis)->name()); };
    const auto axis = std::find_if(axes.begin(), axes.end(),
                                   [&](std::uint32_t each) { return name(each) == value.axis; });
    if (axis == axes.end()) {
      std::vector<std::string> names;
      for (const std::uint32_t each : axes) names.emplace_back(name(each));
      refuse(unknown_name("axis", value.axis, "for " + describe_kernel(index, kernel), names));
    }
    if (request.given[*axis] != none) refuse(concat("axis '", value.axis, "' is given twice"));
    request.given[*axis] = find_value(*index.axes()->Get(*axis), value.value);
  }
  return request;
}

void check_request(const format::Index& index, const Request& request) {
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
  const auto architectures = architectures_of(index, request.kernel);
  for (const Architecture& architecture : architectures) {
    try {
      complete(index, request, architecture);
      return;
    } catch (const Error&) {
      if (&architecture == &architectures.back()) throw;
    }
  }
}

std::vector<Architecture> architectures_of(const format::Index& index, std::uint32_t kernel) {
  std::vector<Architecture> architectures;
  for (const format::Grid* grid :
       *at(index.parts(), at(index.kernels(), kernel)->part())->grids()) {
    architectures.push_back(architecture_of(*grid->architecture()));
  }
  std::ranges::sort(architectures, more_specific);
  return architectures;
}

bool holds(const format::Condition& condition, const Assignment& values) {
  return std::all_of(condition.terms()->begin(), condition.terms()->end(), [&](const auto* term) {
    const auto& allowed = *term->values();
    return term->axis() < values.size() &&
           std::find(allowed.begin(), allowed.end(), values[term->axis()]) != allowed.end();
  });
}

Assignment complete(const format::Index& index, const Request& request, Architecture architecture) {
  const format::Kernel& kernel = *at(index.kernels(), request.kernel);
  const Assignment known = with_defaults(kernel, request.given, architecture);
  // An axis that only chose the implementation of a caller's slot keeps no value.
  Assignment values(known.size(), none);
  for (const std::uint32_t position : parts_reached(index, request)) {
    const format::Part& part = *index.parts()->Get(position);
    const bool replaced = part.slot() && request.slots.contains(view(part.name()));
    for (const std::uint32_t axis : *(replaced ? part.declared_axes() : part.axes())) {
      const format::Axis& named = *at(index.axes(), axis);
      values[axis] = known[axis];
      if (values[axis] != none) continue;
      refuse(concat(describe_kernel(index, request.kernel), " needs a value for axis '",
                    view(named.name()), "'. Valid: ", join(strings_of(named.values()))));
    }
  }
  const format::Case* const option = case_for(kernel, known, architecture);
  const bool own_list = option != nullptr && option->excluded() != nullptr;
  const Conditions& exclusions = *(own_list ? option->excluded() : kernel.excluded());
  for (const format::Condition* excluded : exclusions) {
    if (!holds(*excluded, values)) continue;
    const std::string combination = join(*excluded->terms(), " with ", [&](const auto* term) {
      const format::Axis& axis = *at(index.axes(), term->axis());
      return concat(view(axis.name()), '=', view(at(axis.values(), values[term->axis()])));
    });
    refuse(concat(describe_kernel(index, request.kernel), " does not offer ", combination,
                  alternatives(index, *excluded, exclusions, values)));
  }
  return values;
}

std::vector<std::pair<std::string, std::string>> named_values(const format::Index& index,
                                                              std::uint32_t kernel,
                                                              const Assignment& values) {
  std::vector<std::pair<std::string, std::string>> named;
  for (const std::uint32_t position : *at(index.kernels(), kernel)->axes()) {
    const format::Axis& axis = *at(index.axes(), position);
    if (values[position] == none) continue;
    named.emplace_back(view(axis.name()), view(at(axis.values(), values[position])));
  }
  return named;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
