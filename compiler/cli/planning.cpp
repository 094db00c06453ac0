#include "cli/planning.hpp"

#include "base/settings.hpp"
#include "generate/names.hpp"

namespace kernpack::compiler {

using namespace detail;

Plan plan_for(const Arguments& arguments, CudaVersion toolkit, Diagnostics& diagnostics,
              std::map<std::string, std::string> modules) {
  PlanSettings settings{
      toolkit, arguments.architectures, {}, arguments.default_architectures, std::move(modules)};
  for (const std::string& name : arguments.forms) {
    const auto form = parse_form(name);
    if (!form) throw UsageError{unknown_name("form", name, "", {"lto", "ptx", "cubin"})};
    settings.forms.push_back(*form);
  }
  Plan plan = make_plan(diagnostics, settings);
  check_header_names(*plan.manifest, diagnostics);
  return plan;
}

}  // namespace kernpack::compiler
