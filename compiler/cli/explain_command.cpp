// explain: the runtime's selection for one request, without a link.
#include <algorithm>

#include "base/text.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "link/offer.hpp"
#include "link/routes.hpp"

namespace kernpack::compiler {

using namespace detail;

void explain_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const Request request = request_of(file, arguments);
  const Machine machine = machines_of(file, arguments)[0];
  Policy policy = Policy::from_settings(request.form);
  policy.dry_run = true;
  const auto [recipe, chosen] = link_request(file, request, machine, policy);

  std::vector<Loss> lines = chosen.losses;
  const std::string route = describe_route(chosen.route, chosen.form);
  lines.push_back({recipe.architecture, route, ErrorCode::no_route,
                   concat("chosen, for sm_", chosen.target.name())});
  for (const Attempt& attempt : select_routes(offer_of(file, recipe, machine.device), machine)) {
    const std::string name = describe_route(attempt.route, attempt.form);
    const auto is_same = [&](const Loss& line) {
      return line.architecture == recipe.architecture && line.route == name;
    };
    if (std::ranges::any_of(lines, is_same)) continue;
    const bool forced_out =
        policy.form && (attempt.form != *policy.form || attempt.route == Route::prelinked);
    const std::string reason =
        forced_out ? "another form was asked for" : "usable, but ranks lower";
    lines.push_back({recipe.architecture, name, ErrorCode::no_route,
                     attempt.obstacle.empty() ? reason : attempt.obstacle});
  }
  for (const Architecture architecture : architectures_of(file.index(), request.kernel)) {
    if (!more_specific(recipe.architecture, architecture)) continue;
    lines.push_back({architecture, "", ErrorCode::no_route,
                     architecture.serves(machine.device)
                         ? "less specific"
                         : "built for " + devices_served(architecture)});
  }
  std::vector<std::vector<std::string>> rows = {
      {"values", describe_values(file, recipe)},
      {"nvJitLink", machine.nvjitlink
                        ? concat(machine.nvjitlink->version.name(), " at ", machine.nvjitlink->path)
                        : "none"},
      {"driver", machine.driver ? "for CUDA " + machine.driver->name() : "not considered"}};
  print(concat(describe_kernel(file.index(), request.kernel), " on ", machine.name, '\n',
               table(rows), '\n', describe_losses(lines), '\n'));
}

}  // namespace kernpack::compiler
