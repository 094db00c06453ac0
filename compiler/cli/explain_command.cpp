// explain: the runtime's selection for one request, without a link.
#include <algorithm>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "link/offer.hpp"
#include "link/routes.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// As "uint8" or "__half".
std::string describe_value(format::ValueKind kind, unsigned size, const std::string& type_name) {
  using format::ValueKind;
  if (kind == ValueKind::record) return type_name;
  if (kind == ValueKind::nothing) return "void";
  if (kind == ValueKind::boolean) return "bool";
  if (kind == ValueKind::pointer) return "void*";
  if (kind == ValueKind::unknown) return size == 0 ? "?" : counted(size, "byte");
  const char* const integer = kind == ValueKind::signed_integer ? "int" : "uint";
  return concat(kind == ValueKind::floating ? "float" : integer, 8 * size);
}

std::string describe_parameters(const PackageFile& file, const Recipe& recipe) {
  const std::uint32_t member = at(file.index().kernels(), recipe.kernel)->member();
  const auto parameters =
      parameters_of(*at(recipe.variant->entries(), member), file.header().version);
  if (!parameters) return "only the driver can tell";
  if (parameters->empty()) return "none";
  return join(*parameters, ", ", [](const format::ParameterT& each) {
    const std::string type =
        each.kind == format::ValueKind::pointer
            ? concat(each.constant ? "const " : "",
                     describe_value(each.element, each.element_size, each.type_name), '*')
            : describe_value(each.kind, each.size, each.type_name);
    return each.name.empty() ? type : concat(type, ' ', each.name);
  });
}

}  // namespace

void explain_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const Request request = request_of(file, arguments);
  const Settings settings = current_settings();
  Machine machine = machines_of(file, arguments, settings)[0];
  Policy policy = Policy::of(settings, request.form);
  policy.dry_run = true;
  const auto [recipe, chosen] = link_request(file, request, machine, policy);

  machine.with_linker();
  std::vector<Loss> lines = chosen.losses;
  // These lines only show their reasons.
  const auto add = [&](Architecture architecture, const std::string& reason,
                       std::optional<Route> route = {}, Form form = Form::lto) {
    lines.push_back({architecture, {{}, reason}, route, form});
  };
  add(recipe.architecture, concat("chosen, for sm_", chosen.target.name()), chosen.route,
      chosen.form);
  for (const Attempt& attempt : select_routes(offer_of(file, recipe, machine.device), machine)) {
    const auto is_same = [&](const Loss& line) {
      return line.architecture == recipe.architecture && line.route == attempt.route &&
             (line.form == attempt.form || attempt.route == Route::prelinked);
    };
    if (std::ranges::any_of(lines, is_same)) continue;
    const std::string reason =
        attempt.serves(policy.form) ? "usable, but ranks lower" : "another form was asked for";
    add(recipe.architecture, attempt.obstacle ? attempt.obstacle->reason : reason, attempt.route,
        attempt.form);
  }
  const auto [rules, query] = with_rules(file, request);
  for (const Resolution& each : resolve(rules, query, machine.device)) {
    if (!more_specific(recipe.architecture, each.architecture)) continue;
    add(each.architecture, each.offered()
                               ? "less specific"
                               : describe_refusal(file.index(), request.kernel, rules, each));
  }
  std::vector<std::vector<std::string>> rows = {
      {"values", describe_values(file, recipe)},
      {"parameters", describe_parameters(file, recipe)},
      {"nvJitLink", machine.nvjitlink
                        ? concat(machine.nvjitlink->version.name(), " at ", machine.nvjitlink->path)
                        : "none"},
      {"driver", machine.driver ? "for CUDA " + machine.driver->name() : "not considered"}};
  print(concat(describe_kernel(file.index(), request.kernel), " on ", machine.name, '\n',
               table(rows), '\n', describe_losses(lines), '\n'));
}

}  // namespace kernpack::compiler
