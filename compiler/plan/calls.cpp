#include "plan/calls.hpp"

#include <algorithm>

#include "call/candidates.hpp"
#include "call/formula.hpp"
#include "manifest/signature.hpp"
#include "plan/triton_variants.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using NameSet = std::set<std::string, std::less<>>;

/// Its constants in any case, and what the device tells.
NameSet fixed_names(const PartSpec& kernel) {
  NameSet names = {std::string(multiprocessors_name), std::string(max_shared_memory_name)};
  for (const Definition* definition : definitions_of(kernel)) {
    for (const auto& [name, code] : definition->constants) names.insert(name.value);
  }
  return names;
}

NameSet sizes_in(const CallSpec& call) {
  NameSet names;
  for (const Expression* each : call.shape_expressions()) {
    if (each->is_name() && is_identifier(each->names[0].text)) names.insert(each->names[0].text);
  }
  return names;
}

AxisSet chosen_by(const PartSpec& kernel) {
  AxisSet axes;
  for (const CallSpec& call : calls_of(kernel)) {
    for (const ChosenAxis& each : call.choose.value_or(std::vector<ChosenAxis>()))
      axes.insert(each.axis);
  }
  return axes;
}

class CallChecker {
 public:
  CallChecker(const Axes& axes, const Part& part, const PartSpec& kernel, Diagnostics& diagnostics)
      : axes_(axes),
        part_(part),
        kernel_(kernel),
        diagnostics_(diagnostics),
        chosen_(chosen_by(kernel)) {}

  void check() {
    for (const CallSpec& call : calls_of(kernel_)) {
      if (call.choose) check_choose(*call.choose);
      check_returns(call);
      for (const Expression* size : call.shape_expressions()) check_size(*size);
    }
    for (const CaseSpec& option : kernel_.cases) {
      const auto& call = option.definition.call;
      for (const auto& [axis, values] : option.when.terms) {
        if (call && (call->has_interface() || call->choose))
          refuse_chosen(axis, call->at, "a case with `arrays`, `returns`, `defaults` or `choose`");
      }
    }
    if (kernel_.cases.empty())
      require_geometry(kernel_, *kernel_.definition.call, may_be_triton(kernel_), diagnostics_);
    if (kernel_.signatures.empty()) return;
    if (const auto names = parameter_names(kernel_.signatures[0].value))
      check_call_names(kernel_, *names, diagnostics_);
  }

 private:
  void refuse_chosen(std::uint32_t axis, Location at, std::string_view what) {
    if (!chosen_.contains(axis)) return;
    diagnostics_.error(at, concat(what, " cannot depend on '", axes_[axis].name.value,
                                  "': an axis of `choose` must not change what callers see"));
  }

  void check_choose(const std::vector<ChosenAxis>& chosen) {
    AxisSet all;
    for (const auto& [axis, at] : chosen) {
      all.insert(axis);
      if (kernel_.declared_axes.contains(axis)) refuse_chosen(axis, at, "the `signature`");
      if (part_.reached_axes.contains(axis)) continue;
      diagnostics_.error(at, concat("neither ", kernel_.title(), " nor its slots vary over '",
                                    axes_[axis].name.value, "'"));
    }
    if (axes_.combinations(all) > most_candidates)
      diagnostics_.error(chosen[0].at, "`choose` is past the limit of 4,096 combinations");
  }

  void check_returns(const CallSpec& call) {
    std::vector<std::string> arrays;
    arrays.reserve(call.arrays.size());
    for (const ArraySpec& array : call.arrays) arrays.push_back(array.name.value);
    NameSet seen;
    for (const Text& name : call.returns.value_or(std::vector<Text>())) {
      if (std::ranges::count(arrays, name.value) == 0)
        diagnostics_.error(name.at, unknown_name("array", name.value, "in `returns`", arrays));
      if (!seen.insert(name.value).second)
        diagnostics_.error(name.at, concat("`returns` has '", name.value, "' twice"));
    }
  }

  void check_size(const Expression& size) {
    AxisSet mentioned;
    for (const Expression::Name& name : size.names) {
      mentioned.insert(name.axis);
      for (const Definition* definition : definitions_of(kernel_)) {
        const auto constant = definition->constants.find({name.text});
        if (constant != definition->constants.end())
          axes_.mention(constant->second, mentioned, diagnostics_);
      }
    }
    for (const std::uint32_t axis : mentioned) refuse_chosen(axis, size.text.at, "a shape");
  }

  const Axes& axes_;
  const Part& part_;
  const PartSpec& kernel_;
  Diagnostics& diagnostics_;
  AxisSet chosen_;
};

}  // namespace

std::vector<CallSpec> calls_of(const PartSpec& kernel) {
  if (!kernel.definition.call) return {};
  std::vector<CallSpec> calls = {kernel.call_in(none)};
  for (std::uint32_t position = 0; position < kernel.cases.size(); ++position) {
    if (kernel.cases[position].definition.call) calls.push_back(kernel.call_in(position));
  }
  return calls;
}

std::vector<std::string> sizes_of_launch(const PartSpec& kernel) {
  const NameSet fixed = fixed_names(kernel);
  const std::vector<CallSpec> calls = calls_of(kernel);
  NameSet used;
  for (const CallSpec& call : calls) {
    for (const Expression* each : call.launch_expressions()) {
      for (const Expression::Name& name : each->names) used.insert(name.text);
    }
  }
  std::vector<std::string> sizes;
  for (const CallSpec& call : calls) {
    for (const Expression* each : call.shape_expressions()) {
      const std::string name = each->is_name() ? each->names[0].text : "";
      if (is_identifier(name) && !fixed.contains(name) && used.erase(name) > 0)
        sizes.push_back(name);
    }
  }
  return sizes;
}

std::vector<std::uint32_t> typed_axes(const PartSpec& kernel) {
  AxisSet axes = kernel.signatures.empty() ? kernel.axes : kernel.declared_axes;
  for (const std::uint32_t axis : chosen_by(kernel)) axes.erase(axis);
  return {axes.begin(), axes.end()};
}

void require_geometry(const PartSpec& kernel, const CallSpec& call, bool has_own_block,
                      Diagnostics& diagnostics) {
  if (call.grid && (call.block || has_own_block)) return;
  diagnostics.error(
      call.at, concat("the `call` of ", kernel.title(), " needs `", call.grid ? "block" : "grid",
                      '`', kernel.cases.empty() ? "" : ", also where no case gives it"));
}

void check_call_names(const PartSpec& kernel, const std::vector<std::string>& parameters,
                      Diagnostics& diagnostics) {
  const auto require = [&](std::string_view what, std::string_view name, Location at,
                           const std::vector<std::string>& valid) {
    if (std::ranges::count(valid, root_of(name)) == 0)
      diagnostics.error(at, unknown_name(what, root_of(name), "of " + kernel.title(), valid));
  };
  for (const Definition* definition : definitions_of(kernel)) {
    for (const auto& [name, code] : definition->constants) {
      if (std::ranges::count(parameters, name.value) > 0)
        diagnostics.error(name.at, concat("'", name.value, "' is also a parameter; rename it"));
    }
  }
  for (const CallSpec& call : calls_of(kernel)) {
    for (const ArraySpec& each : call.arrays)
      require("parameter", each.name.value, each.name.at, parameters);
    for (const DefaultSpec& each : call.defaults)
      require("parameter", each.name.value, each.name.at, parameters);
    NameSet names = sizes_in(call);
    names.merge(fixed_names(kernel));
    names.insert(parameters.begin(), parameters.end());
    const std::vector<std::string> valid(names.begin(), names.end());
    for (const auto& list : {call.shape_expressions(), call.launch_expressions()}) {
      for (const Expression* each : list) {
        for (const Expression::Name& name : each->names) {
          if (name.axis == none) require("name", name.text, each->text.at, valid);
        }
      }
    }
  }
}

void check_calls(const Manifest& manifest, const Graph& graph, Diagnostics& diagnostics) {
  for (const Part& part : graph.parts) {
    for (const PartSpec* kernel : part.members) {
      if (kernel->definition.call) {
        CallChecker(manifest.axes, part, *kernel, diagnostics).check();
        continue;
      }
      for (const CaseSpec& option : kernel->cases) {
        if (!option.definition.call) continue;
        diagnostics.error(option.definition.call->at,
                          concat("a case overrides a `call`, and ", kernel->title(),
                                 " has none. It may be as short as `call: {}`"));
      }
    }
  }
}

}  // namespace kernpack::compiler
