#include "pack/pack.hpp"

#include <mutex>

#include "link/routes.hpp"
#include "pack/architecture_checks.hpp"
#include "pack/link_checks.hpp"
#include "pack/parameter_types.hpp"
#include "tools/parallel.hpp"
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
  std::set<std::pair<Key, int>> seen;
  for (const PrelinkRequest& request : plan.prelinks) {
    const Machine machine{request.device, "device " + request.device.name(), {}, nvjitlink};
    try {
      for_first_architecture(file, {request.kernel, request.values}, machine,
                             [&](const Recipe& recipe) {
                               if (seen.emplace(recipe.key, request.device.number()).second)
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
  for_each_in_parallel(prelinks.size(), jobs, [&](size_t number) {
    Prelinked& prelink = prelinks[number];
    std::vector<Loss> losses;
    try {
      prelink.linked = obtain(file, prelink.recipe, prelink.machine, {.use_cache = false});
      losses = prelink.linked.losses;
      // A failed link must not quietly ship the slower code of the next route.
      std::erase_if(losses, [](const Loss& loss) {
        return loss.code == ErrorCode::no_route || loss.route != "lto";
      });
    } catch (const NoRoute& failure) {
      losses = failure.losses;
    }
    if (!losses.empty()) {
      const std::scoped_lock lock(mutex);
      diagnostics.fail(prelink.at, concat("cannot prelink for ", prelink.machine.name, ":\n",
                                          describe_losses(losses), '\n', losses[0].log));
    }
    prelink.linked.code =
        toolkit.wrap(prelink.linked.code, Form::cubin, prelink.linked.target, scratch.path(), true);
  });
  for (const auto& [recipe, machine, at, linked] : prelinks) {
    if (linked.route == Route::prelinked) continue;
    writer.add_prelink({recipe.key.low,
                        recipe.key.high,
                        {},
                        target_of(recipe.architecture),
                        target_of(linked.target),
                        file.index().kernels()->Get(recipe.kernel)->part(),
                        static_cast<std::uint32_t>(linked.form)},
                       linked.code);
  }
}

}  // namespace

std::string pack(Assembly& assembly, const Toolkit& toolkit, unsigned jobs,
                 Diagnostics& diagnostics) {
  const Plan& plan = assembly.plan;
  const PackageFile& file = assembly.file();
  const NvidiaLibrary nvjitlink = toolkit.nvjitlink();
  check_links(assembly, nvjitlink, jobs, diagnostics);
  check_architectures(assembly, diagnostics);
  add_parameter_types(assembly, toolkit, diagnostics);
  add_prelinks(prelinks_of(plan, file, nvjitlink, diagnostics), file, toolkit, jobs,
               assembly.writer(), diagnostics);
  return assembly.writer().bytes();
}

}  // namespace kernpack::compiler
