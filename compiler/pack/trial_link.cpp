#include "pack/trial_link.hpp"

#include <deque>

#include <kernpack/error.hpp>

#include "link/final_link.hpp"
#include "link/offer.hpp"
#include "link/prelinked.hpp"
#include "step/native.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

std::string trial_link(const PackageFile& file, const Recipe& recipe, Machine machine) {
  machine.with_linker();
  const Offer offer = offer_of(file, recipe, machine.device);
  bool linked = false;
  std::exception_ptr cubin_failure;
  std::string obstacles;
  std::string report;
  const bool wants_report = !ptxas_flags_of(recipe).reports.empty();
  const auto is_only_ir = [](const PieceForms& each) {
    return each.lto && !each.ptx && !each.cubin;
  };
  for (const Attempt& attempt : select_routes(offer, machine)) {
    if (attempt.route == Route::driver && attempt.form != Form::native) continue;
    // That route only serves a request that names its form. It compiles all of a library's IR.
    if (linked && attempt.form == Form::ptx && std::ranges::any_of(offer.pieces, is_only_ir))
      continue;
    if (attempt.obstacle) {
      obstacles += attempt.obstacle->reason + '\n';
      continue;
    }
    try {
      if (attempt.route == Route::prelinked) {
        finished_cubin(file, recipe, {attempt.target, attempt.form});
      } else if (attempt.form == Form::native) {
        require_symbols(recipe, ptx_in(native_ptx(file, recipe)));
      } else {
        final_link(file, recipe, attempt, machine, Output::cubin, {},
                   wants_report && !linked ? &report : nullptr);
      }
      linked = true;
    } catch (const Error&) {
      // Cubins whose registers do not fit their caller's budget only lose to the next route.
      if (attempt.form != Form::cubin || attempt.route == Route::prelinked) throw;
      cubin_failure = std::current_exception();
    }
  }
  // A kernel that has slots and is only native has no code but its prelinks.
  const PieceForms& kernel = offer.pieces[0];
  const bool only_prelinks = recipe.variants.size() > 1 && !kernel.has_code();
  if (linked || only_prelinks) return report;
  if (cubin_failure) std::rethrow_exception(cubin_failure);
  throw Error(ErrorCode::no_route, "no route can link it", "", obstacles);
}

void link_in_parallel(size_t count, unsigned jobs, const std::function<bool(size_t)>& at_level_zero,
                      const std::function<void(size_t)>& link) {
  std::deque<bool> waits(count);
  for_each_in_parallel(count, jobs, [&](size_t number) { waits[number] = at_level_zero(number); });
  for (const bool last : {false, true}) {
    for_each_in_parallel(count, jobs, [&](size_t number) {
      if (waits[number] == last) link(number);
    });
  }
}

}  // namespace kernpack::compiler
