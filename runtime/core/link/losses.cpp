#include "link/losses.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

std::string describe_route(Route route, Form form) {
  if (route == Route::prelinked) return form == Form::native ? "native" : "prelinked";
  if (route == Route::lto) return "lto";
  if (route == Route::nvjitlink) return std::string(name_of(form));
  return concat(name_of(form), " (", name_of(route), ")");
}

std::string describe_losses(const std::vector<Loss>& losses) {
  const auto route_of = [](const Loss& loss) {
    return loss.route ? describe_route(*loss.route, loss.form) : "";
  };
  size_t architecture_width = 0;
  size_t route_width = 0;
  for (const Loss& loss : losses) {
    architecture_width = std::max(architecture_width, loss.architecture.name().size());
    route_width = std::max(route_width, route_of(loss).size());
  }
  return join(losses, "\n", [&](const Loss& loss) {
    std::string architecture = loss.architecture.name();
    std::string route = route_of(loss);
    architecture.resize(architecture_width, ' ');
    route.resize(route_width, ' ');
    return concat("  sm_", architecture, ' ', route, "  ", loss.obstacle.reason);
  });
}

void throw_losses(const std::string& heading, const std::vector<Loss>& losses, Capability device) {
  ErrorCode code = ErrorCode::no_route;
  std::vector<std::string> remedies;
  std::string log;
  for (const Loss& loss : losses) {
    if (code == ErrorCode::no_route) code = loss.obstacle.code;
    if (log.empty()) log = loss.obstacle.log;
    const std::string remedy =
        loss.obstacle.remedy.ends_with('.') || loss.obstacle.remedy.ends_with(']')
            ? loss.obstacle.remedy
            : loss.obstacle.remedy + '.';
    if (!loss.obstacle.remedy.empty() && std::ranges::find(remedies, remedy) == remedies.end()) {
      remedies.push_back(remedy);
    }
  }
  if (code == ErrorCode::no_route) {
    const bool served = std::ranges::any_of(losses, [](const Loss& loss) {
      return loss.route && loss.obstacle.cause != Cause::other_device;
    });
    remedies.push_back(concat(remedies.empty() ? "Rebuild" : "Or rebuild", " the package with ",
                              served ? "`prelink`" : "an architecture", " for sm_", device.number(),
                              '.'));
  }
  throw_error(code, concat(heading, ":\n", describe_losses(losses)), join(remedies, "\n"), log);
}

void warn_of_slower_route(const PackageFile& file, const Recipe& recipe, Form form,
                          const std::vector<Loss>& losses) {
  const auto faster = std::ranges::find_if(losses, [&](const Loss& loss) {
    const bool tried = loss.route && loss.route != Route::prelinked;
    return tried && (loss.architecture != recipe.architecture ||
                     (loss.route == Route::lto && form != Form::lto));
  });
  if (faster == losses.end()) return;
  warn_once(concat(describe_kernel(file.index(), recipe.kernel), " is linked from sm_",
                   recipe.architecture.name(), ' ', name_of(form), " and may run slower: sm_",
                   faster->architecture.name(), ' ', describe_route(*faster->route, faster->form),
                   ": ", faster->obstacle.reason));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail

std::string_view kernpack::KERNPACK_ABI::name_of(Route route) {
  constexpr std::string_view names[] = {"prelinked", "cache", "lto", "nvjitlink", "driver"};
  return names[static_cast<int>(route)];
}
