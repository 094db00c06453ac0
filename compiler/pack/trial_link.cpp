#include "pack/trial_link.hpp"

#include <kernpack/error.hpp>

#include "link/final_link.hpp"
#include "link/offer.hpp"
#include "link/prelinked.hpp"

namespace kernpack::compiler {

using namespace detail;

void trial_link(const PackageFile& file, const Recipe& recipe, const Machine& machine) {
  bool linked = false;
  std::optional<Error> cubin_failure;
  std::string obstacles;
  for (const Attempt& attempt : select_routes(offer_of(file, recipe, machine.device), machine)) {
    if (attempt.route == Route::driver) continue;
    obstacles += attempt.obstacle + '\n';
    if (!attempt.obstacle.empty()) continue;
    try {
      if (attempt.route == Route::prelinked) {
        prelinked_cubin(file, recipe, attempt.target);
      } else {
        final_link(file, recipe, attempt, machine);
      }
      linked = true;
    } catch (const Error& error) {
      // Cubins whose registers do not fit their caller's budget only lose to the next route.
      if (attempt.form != Form::cubin || attempt.route == Route::prelinked) throw;
      cubin_failure = error;
    }
  }
  if (linked) return;
  throw cubin_failure.value_or(Error(ErrorCode::no_route, "no route can link it", "", obstacles));
}

}  // namespace kernpack::compiler
