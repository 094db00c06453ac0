// explain: the runtime's selection for one request, without a link.
#include <algorithm>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "call/numbers.hpp"
#include "cli/explain_call.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "link/offer.hpp"
#include "link/routes.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::string describe_parameters(const PackageFile& file, const Recipe& recipe) {
  const EntryView entry = entry_of(file.index(), recipe);
  const auto sizes = parameter_sizes_of(*entry.entry, file.header().version);
  if (!sizes) return "only the driver can tell";
  if (sizes->empty()) return "none";
  if (entry.parameters().size() == 0)
    return join(*sizes, ", ", [](std::uint32_t size) { return counted(size, "byte"); });
  return join(entry.parameters(), ", ",
              [](const format::Parameter* each) { return describe_parameter(*each); });
}

}  // namespace

void explain_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const Settings settings = current_settings();
  const auto call = explain_call(file, arguments, settings);
  const Request request = call ? call->request : request_of(file, arguments);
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
  if (const auto* constants = entry_of(file.index(), recipe).entry->constants()) {
    const auto setting = [](const format::Constant* each) {
      return concat(view(each->name()), '=', each->value());
    };
    rows.insert(rows.begin() + 2, {"constants", join(*constants, " ", setting)});
  }
  if (call) rows.insert(rows.begin() + 1, call->rows.begin(), call->rows.end());
  print(concat(describe_kernel(file.index(), request.kernel), " on ", machine.name, '\n',
               table(rows), '\n', describe_losses(lines), '\n'));
}

}  // namespace kernpack::compiler
