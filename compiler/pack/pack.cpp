#include "pack/pack.hpp"

#include <mutex>

#include "link/back_ends.hpp"
#include "link/routes.hpp"
#include "pack/architecture_checks.hpp"
#include "pack/link_checks.hpp"
#include "pack/parameter_types.hpp"
#include "pack/trial_link.hpp"
#include "tools/process.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

struct Prelinked {
  Recipe recipe;
  Machine machine;
  Location at;
  Linked linked = {};
};

/// The distinct links that the plan's prelinks stand for.
std::vector<Prelinked> prelinks_of(const Plan& plan, const PackageFile& file,
                                   const NvidiaLibrary& nvjitlink, Diagnostics& diagnostics) {
  std::vector<Prelinked> prelinks;
  std::set<std::tuple<PrelinkIdentity, std::string, int>> seen;
  for (const PrelinkRequest& request : plan.prelinks) {
    const Machine machine{request.device, "device " + request.device.name(), {}, nvjitlink};
    try {
      for_first_architecture(file, {request.kernel, request.values}, machine,
                             [&](const Recipe& recipe) {
                               if (seen.emplace(identity_of(recipe), recipe.architecture.name(),
                                                request.device.number())
                                       .second)
                                 prelinks.push_back({recipe, machine, request.at});
                             });
    } catch (const Error& error) {
      diagnostics.fail(request.at, concat("cannot prelink: ", error.what()));
    }
  }
  return prelinks;
}

void add_prelinks(std::vector<Prelinked> prelinks, const PackageFile& file, const Toolkit& toolkit,
                  unsigned jobs, PackageWriter& writer, Diagnostics& diagnostics) {
  if (prelinks.empty()) return;
  const ScratchFolder scratch;
  std::mutex mutex;
  if (lto_is_impaired()) {
    diagnostics.fail(prelinks[0].at,
                     "cannot prelink: this process has linked at -O0, after which "
                     "nvJitLink makes slower code. Build in a new process");
  }
  const auto at_level_zero = [&](size_t i) { return links_at_level_zero(prelinks[i].recipe); };
  link_in_parallel(prelinks.size(), jobs, at_level_zero, [&](size_t number) {
    Prelinked& prelink = prelinks[number];
    std::vector<Loss> losses;
    try {
      prelink.linked = obtain(file, prelink.recipe, prelink.machine, {});
      losses = prelink.linked.losses;
      // A failed link must not quietly ship the slower code of the next route.
      std::erase_if(losses, [](const Loss& loss) {
        return loss.route != Route::lto || loss.obstacle.cause != Cause::link_failed;
      });
    } catch (const NoRoute& failure) {
      losses = failure.losses;
    }
    if (!losses.empty()) {
      const std::scoped_lock lock(mutex);
      diagnostics.fail(prelink.at, concat("cannot prelink for ", prelink.machine.name, ":\n",
                                          describe_losses(losses), '\n', losses[0].obstacle.log));
    }
    prelink.linked.code = toolkit.wrap(prelink.linked.code, Form::cubin, prelink.linked.target,
                                       scratch.path(), Wrapping::finished);
  });
  for (const auto& [recipe, machine, at, linked] : prelinks) {
    if (linked.route == Route::prelinked) continue;
    writer.add_prelink(
        identity_of(recipe),
        {recipe.variants[0].part, recipe.architecture, linked.target, linked.form, {}},
        linked.code);
  }
}

}  // namespace

std::string pack(Assembly& assembly, const Toolkit& toolkit, unsigned jobs,
                 Diagnostics& diagnostics) {
  const Plan& plan = assembly.plan;
  const PackageFile& file = assembly.file();
  const NvidiaLibrary nvjitlink = toolkit.nvjitlink();
  const auto trial_links = check_links(assembly, nvjitlink, jobs, diagnostics);
  // Prelinks come first, since a trial link at -O0 would impair them. But what a trial link says of
  // a failure is plainer.
  Diagnostics of_prelinks = diagnostics;
  try {
    add_prelinks(prelinks_of(plan, file, nvjitlink, of_prelinks), file, toolkit, jobs,
                 assembly.writer(), of_prelinks);
  } catch (const Failure&) {
    trial_links();
    throw;
  }
  trial_links();
  check_architectures(assembly, diagnostics);
  add_parameter_types(assembly, toolkit, diagnostics);
  return assembly.writer().bytes();
}

}  // namespace kernpack::compiler
