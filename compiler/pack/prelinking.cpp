#include "pack/prelinking.hpp"

#include <mutex>

#include "link/back_ends.hpp"
#include "link/routes.hpp"
#include "manifest/json.hpp"
#include "pack/definition_checks.hpp"
#include "pack/trial_link.hpp"
#include "step/native.hpp"
#include "step/ptxas.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

struct Wanted {
  const PrelinkRequest* request;
  Recipe recipe;
  Machine machine;
};

/// Empty code means that the package has machine code for the device without it.
struct Made {
  std::string code;
  Form form = Form::native;
  Architecture target;
  /// What ptxas was asked to tell.
  std::string report = {};
};

class Prelinker {
 public:
  Prelinker(const Assembly& assembly, const Toolkit& toolkit, Diagnostics& diagnostics)
      : assembly_(assembly), file_(assembly.file()), toolkit_(toolkit), diagnostics_(diagnostics) {}

  /// The distinct links that the requests stand for.
  std::vector<Wanted> wanted(const std::vector<PrelinkRequest>& requests) {
    const NvidiaLibrary nvjitlink = toolkit_.nvjitlink();
    std::vector<Wanted> all;
    std::set<std::tuple<PrelinkIdentity, std::string, int>> seen;
    for (const PrelinkRequest& request : requests) {
      const Machine machine{request.device, "device " + request.device.name(), {}, nvjitlink};
      const auto take = [&](const Recipe& recipe) {
        if (seen.emplace(identity_of(recipe), recipe.architecture.name(), request.device.number())
                .second)
          all.push_back({&request, recipe, machine});
      };
      try {
        for_first_architecture(
            file_, {.kernel = request.kernel, .given = request.values, .skipped = request.skipped},
            machine, take);
      } catch (const Error& error) {
        diagnostics_.fail(request.at, concat("cannot prelink: ", error.what()));
      }
    }
    for (const Wanted& each : all) {
      if (each.request->whole.unit != none) require_same_meaning(each);
    }
    return all;
  }

  Made make(const Wanted& wanted, ResultCache& cache) {
    const Place whole = wanted.request->whole;
    KeyBuilder key;
    key.add("prelink").add(wanted.recipe.key).add(wanted.machine.device.number());
    if (whole.unit != none) key.add(file_.section(whole.unit, wanted.recipe.architecture).identity);
    const Json kept = decode(cache.get(key, [&] {
      const Made made = whole.unit != none ? from_whole_program(wanted) : from_own_forms(wanted);
      return encode(
          Json::array({binary_json(made.code), made.form, made.target.name(), made.report}));
    }));
    return {bytes_in(kept[0]), kept[1], Architecture::parse(kept[2].get<std::string>()), kept[3]};
  }

 private:
  [[noreturn]] void fail(const Wanted& wanted, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    diagnostics_.fail(wanted.request->at,
                      concat("cannot prelink for ", wanted.machine.name, ":\n", reason));
  }

  Made assembled(const Wanted& wanted, Place place, const std::string& ptx) {
    const Architecture architecture = wanted.recipe.architecture;
    const Architecture target = link_target(architecture, wanted.machine.device);
    const ScratchFolder scratch;
    std::string report;
    const Outcome outcome =
        assemble_whole(toolkit_, scratch.path(), ptx, target,
                       assembly_.member_at(place, architecture).unit_facts->native_flags, report);
    if (!outcome.succeeded) fail(wanted, outcome.output);
    require_symbols(wanted.recipe, outcome.output);
    return {outcome.output, Form::native, target, report};
  }

  void require_same_meaning(const Wanted& wanted) {
    const Architecture architecture = wanted.recipe.architecture;
    const Member whole = assembly_.member_at(wanted.request->whole, architecture);
    for (const LinkedVariant& each : wanted.recipe.variants) {
      const Member part =
          assembly_.member_at({each.place.unit(), each.place.position()}, architecture);
      auto name = redirected_by_company(part, whole);
      if (!name && compared_.emplace(part.unit_facts, whole.unit_facts).second)
        name = changed_by_company(part, whole);
      if (name) {
        diagnostics_.fail(
            wanted.request->at,
            concat(part.variant->owner.value, " would get another '", *name,
                   "' in a `native` prelink, which compiles a kernel and its slots as "
                   "one file. Give them the same `defines` and macros, or leave "
                   "`native` out of `forms`"));
      }
    }
  }

  /// Its kernels and globals get the symbols that the runtime knows from the recipe.
  Made from_whole_program(const Wanted& wanted) {
    const Recipe& recipe = wanted.recipe;
    const Place place = wanted.request->whole;
    const LoadedSection& section = file_.section(place.unit, recipe.architecture);
    const format::Variant& whole = *at(section.details().variants(), place.position);
    Renaming renaming;
    for (std::uint32_t i = 0; i < whole.entries()->size(); ++i)
      renaming.emplace(view(at(whole.entries(), i)->symbol()),
                       view(at(recipe.variant->entries(), i)->symbol()));
    for (const format::Global* own : items(whole.globals())) {
      for (const format::Global* known : recipe.globals) {
        if (view(own->name()) == view(known->name()))
          renaming.emplace(view(own->symbol()), view(known->symbol()));
      }
    }
    const std::string ptx = ptx_in(file_.image(section, at(whole.pieces(), 0)->native_ptx()));
    return assembled(wanted, place, with_symbols_renamed(ptx, renaming));
  }

  Made from_own_forms(const Wanted& wanted) {
    Linked linked;
    std::vector<Loss> losses;
    std::string report;
    const bool wants_report = !ptxas_flags_of(wanted.recipe).reports.empty();
    try {
      linked = obtain(file_, wanted.recipe, wanted.machine,
                      {.report = wants_report ? &report : nullptr});
      losses = linked.losses;
      // A failed link must not quietly ship the slower code of the next route.
      std::erase_if(losses, [](const Loss& loss) {
        return loss.route != Route::lto || loss.obstacle.cause != Cause::link_failed;
      });
    } catch (const NoRoute& failure) {
      losses = failure.losses;
    }
    if (!losses.empty())
      fail(wanted, concat(describe_losses(losses), '\n', losses[0].obstacle.log));
    if (linked.route == Route::prelinked) return {"", linked.form, linked.target};
    if (linked.form != Form::native) return {linked.code, linked.form, linked.target, report};
    const format::Cell place = wanted.recipe.variants[0].place;
    return assembled(wanted, {place.unit(), place.position()}, ptx_in(linked.code));
  }

  const Assembly& assembly_;
  const PackageFile& file_;
  const Toolkit& toolkit_;
  Diagnostics& diagnostics_;
  std::set<std::pair<const UnitFacts*, const UnitFacts*>> compared_;
  std::mutex mutex_;
};

}  // namespace

std::string add_prelinks(Assembly& assembly, const std::vector<PrelinkRequest>& requests,
                         const Toolkit& toolkit, unsigned jobs, ResultCache& cache,
                         Diagnostics diagnostics) {
  if (requests.empty()) return "";
  if (lto_is_impaired()) {
    diagnostics.fail(requests[0].at,
                     "cannot prelink: this process has linked at -O0, after which "
                     "nvJitLink makes slower code. Build in a new process");
  }
  Prelinker prelinker(assembly, toolkit, diagnostics);
  const std::vector<Wanted> wanted = prelinker.wanted(requests);
  std::vector<Made> made(wanted.size());
  const auto at_level_zero = [&](size_t i) { return links_at_level_zero(wanted[i].recipe); };
  link_in_parallel(wanted.size(), jobs, at_level_zero,
                   [&](size_t i) { made[i] = prelinker.make(wanted[i], cache); });
  std::string reports;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Recipe& recipe = wanted[i].recipe;
    if (made[i].code.empty()) continue;
    reports += made[i].report;
    assembly.writer().add_prelink(
        identity_of(recipe),
        {recipe.variants[0].part, recipe.architecture, made[i].target, {made[i].form}},
        made[i].code);
  }
  return reports;
}

}  // namespace kernpack::compiler
