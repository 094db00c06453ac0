#include "cli/planning.hpp"

#include "base/settings.hpp"
#include "generate/names.hpp"

namespace kernpack::compiler {

Plan plan_for(const Arguments& arguments, CudaVersion toolkit, Diagnostics& diagnostics) {
  PlanSettings settings{toolkit, arguments.architectures, {}, arguments.default_architectures};
  for (const std::string& name : arguments.forms) {
    const auto form = parse_form(name);
    if (!form) throw UsageError{unknown_name("form", name, "", {"lto", "ptx", "cubin"})};
    settings.forms.push_back(*form);
  }
  Plan plan = make_plan(diagnostics, settings);
  check_header_names(*plan.manifest, diagnostics);
  return plan;
}

std::string built_path(const std::string& folder, const UnitSpec& unit, Architecture architecture) {
  return concat(folder, '/', unit.name, '-', architecture.name(), ".built");
}

}  // namespace kernpack::compiler
