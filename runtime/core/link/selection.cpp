#include "link/selection.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr const char* install_linker = "Install a newer nvJitLink";
constexpr const char* update_driver = "Update the driver";

bool is_listed(Capability device, CudaVersion toolkit) {
  const auto known = known_devices(toolkit);
  return std::ranges::find(known, device) != known.end();
}

class Selector {
 public:
  Selector(const Offer& offer, const Machine& machine)
      : offer_(offer),
        machine_(machine),
        cubins_run_(offer.architecture.runs_on(machine.device)),
        target_(link_target(offer.architecture, machine.device)) {}

  std::vector<Attempt> prelinked() {
    // A lone piece of machine code is all that there is in its prelink.
    const CudaVersion toolkit = offer_.pieces.size() == 1 && !offer_.pieces[0].cubin
                                    ? offer_.cubin_toolkit.value_or(offer_.toolkit)
                                    : offer_.toolkit;
    for (const auto [target, form] : offer_.prelinked) {
      Attempt attempt{.route = Route::prelinked, .form = form, .target = target};
      block(attempt, !target.runs_on(machine_.device), Cause::other_device,
            concat(form == Form::native || offer_.cubin_toolkit ? "machine code" : "prelinked",
                   " for sm_", target.name(), ", which does not run on ", machine_.device.name()));
      need_driver(attempt, requirements_of(Route::prelinked, toolkit).driver);
      attempts_.insert(std::ranges::upper_bound(attempts_, target, more_specific, &Attempt::target),
                       attempt);
    }
    if (offer_.has_native_ptx) {
      Attempt attempt{.route = Route::driver, .form = Form::native, .target = target_};
      need_driver(attempt, requirements_of(Route::driver, offer_.toolkit).driver);
      attempts_.push_back(attempt);
    }
    return std::move(attempts_);
  }

  std::vector<Attempt> linking() {
    if (offer_.pieces[0].lto) add_lto();
    for (const Route route : {Route::nvjitlink, Route::driver}) {
      if (std::ranges::all_of(offer_.pieces, &PieceForms::cubin)) add_plain(route, Form::cubin);
      if (has_ptx_route()) add_plain(route, Form::ptx);
    }
    return std::move(attempts_);
  }

 private:
  /// The PTX route also takes every mixture of forms that the other two do not.
  [[nodiscard]] bool has_ptx_route() const {
    const auto& pieces = offer_.pieces;
    // A lone cubin that is already linked has no form, and counts as prelinked.
    if (pieces.size() == 1 || !pieces[0].has_code()) return pieces[0].ptx;
    return std::ranges::any_of(pieces, &PieceForms::ptx) ||
           !(std::ranges::all_of(pieces, &PieceForms::lto) ||
             std::ranges::all_of(pieces, &PieceForms::cubin));
  }

  [[nodiscard]] bool uses(Form form, Form route_form) const {
    return std::ranges::any_of(offer_.pieces, [&](const PieceForms& piece) {
      return form_for(piece, route_form, cubins_run_) == form;
    });
  }

  /// The first obstacle is the one that counts.
  static void block(Attempt& attempt, bool blocked, Cause cause, std::string_view reason,
                    const char* remedy = "") {
    if (blocked && !attempt.obstacle) attempt.obstacle = {cause, std::string(reason), remedy};
  }

  [[nodiscard]] Requirements requirements(const Attempt& attempt) const {
    Requirements needed = requirements_of(attempt.route, offer_.toolkit);
    // An older nvJitLink may well link a later toolkit's cubin, but the code stays that toolkit's.
    if (offer_.cubin_toolkit && uses(Form::cubin, attempt.form)) {
      needed.driver =
          std::max(needed.driver, requirements_of(attempt.route, *offer_.cubin_toolkit).driver);
    }
    return needed;
  }

  void need_driver(Attempt& attempt, CudaVersion needed) const {
    if (!machine_.driver || *machine_.driver >= needed) return;
    block(attempt, true, Cause::old_driver,
          concat("needs a driver for CUDA ", needed.name(), "; found ", machine_.driver->name()),
          update_driver);
  }

  void need_nvjitlink(Attempt& attempt, bool reads_ir) const {
    const auto [driver, oldest] = requirements(attempt);
    need_driver(attempt, driver);
    const auto& found = machine_.nvjitlink;
    const std::string needs = concat("needs nvJitLink ", oldest->name(), " or later");
    block(attempt, !found, Cause::no_linker, needs + "; found none", "Install nvJitLink");
    if (!found) return;
    const std::string where = concat("; found ", found->version.name(), " at ", found->path);
    block(attempt, found->version < *oldest, Cause::no_linker, needs + where, install_linker);
    block(attempt, reads_ir && found->version.major != offer_.toolkit.major, Cause::no_linker,
          concat(needs, " in the ", offer_.toolkit.major, " series", where),
          "Install nvJitLink of the package's major version");
    need_driver(attempt, {found->version.major, 0});
  }

  void need_known_device(Attempt& attempt) const {
    if (attempt.obstacle) return;
    const CudaVersion version = machine_.nvjitlink->version;
    block(attempt, version <= newest_known_toolkit && !is_listed(machine_.device, version),
          Cause::unknown_device,
          concat("nvJitLink ", version.name(), " does not know device ", machine_.device.name()),
          install_linker);
  }

  void add_lto() {
    Attempt attempt{.route = Route::lto, .form = Form::lto, .target = target_};
    for (const PieceForms& piece : offer_.pieces) {
      block(attempt, !piece.lto && !piece.leaf, Cause::mixed_forms,
            piece.name + " is not LTO-IR, and shares symbols with the rest");
    }
    need_cubins_to_run(attempt);
    need_nvjitlink(attempt, true);
    if (attempt.obstacle || is_listed(machine_.device, machine_.nvjitlink->version)) {
      attempts_.push_back(attempt);
      return;
    }
    if (machine_.nvjitlink->version > newest_known_toolkit) attempts_.push_back(attempt);
    attempt.stops_at_ptx = true;
    need_driver(attempt, machine_.nvjitlink->version);
    need_no_ptxas(attempt);
    attempts_.push_back(attempt);
  }

  void need_cubins_to_run(Attempt& attempt) const {
    for (const PieceForms& piece : offer_.pieces) {
      const Architecture code = piece.cubin_architecture.value_or(offer_.architecture);
      if (form_for(piece, attempt.form, cubins_run_) != Form::cubin ||
          code.runs_on(machine_.device))
        continue;
      block(attempt, true, Cause::other_device,
            concat("machine code for ", code.capability().name(), " does not run on ",
                   machine_.device.name()));
    }
  }

  void need_no_ptxas(Attempt& attempt) const {
    block(attempt, offer_.has_ptxas_flags, Cause::ignored_option,
          "the driver's linker would ignore `ptxas_flags`", "Install nvJitLink");
    const bool may_fuse = std::ranges::any_of(offer_.pieces, &PieceForms::ready_made);
    block(attempt, offer_.forbids_fma && may_fuse, Cause::ignored_option,
          "the driver's linker would ignore `fma: false` in ready-made code", "Install nvJitLink");
  }

  void add_plain(Route route, Form form) {
    Attempt attempt{.route = route, .form = form, .target = target_};
    need_cubins_to_run(attempt);
    if (form == Form::cubin && offer_.pieces.size() > 1) {
      block(attempt, offer_.limits_registers, Cause::ignored_option,
            "the slots' cubins would ignore `max_registers`");
      block(attempt, offer_.has_ptxas_flags, Cause::ignored_option,
            "the slots' cubins would ignore `ptxas_flags`");
    }
    if (route == Route::nvjitlink) {
      need_nvjitlink(attempt, uses(Form::lto, form));
      need_known_device(attempt);
    } else {
      block(attempt, uses(Form::lto, form), Cause::mixed_forms, "the driver cannot link LTO-IR");
      if (form == Form::ptx) need_no_ptxas(attempt);
      block(attempt, !machine_.driver, Cause::no_driver, "needs the device and its driver");
      need_driver(attempt, requirements(attempt).driver);
    }
    attempts_.push_back(attempt);
  }

  const Offer& offer_;
  const Machine& machine_;
  bool cubins_run_;
  Architecture target_;
  std::vector<Attempt> attempts_;
};

}  // namespace

Architecture ir_target(Architecture code, const Attempt& attempt, const Machine& machine) {
  if (!attempt.stops_at_ptx) return attempt.target;
  if (code.kind != Architecture::Kind::plain) return code;
  for (const Capability known : known_devices(machine.nvjitlink->version)) {
    if (known.number() <= machine.device.number())
      code.number = std::max(code.number, known.number());
  }
  return code;
}

Form form_for(const PieceForms& piece, Form route_form, bool cubins_run) {
  if (route_form == Form::lto && piece.lto) return Form::lto;
  if (route_form == Form::cubin) return Form::cubin;
  if (piece.ptx) return Form::ptx;
  return piece.cubin && (cubins_run || !piece.lto) ? Form::cubin : Form::lto;
}

Requirements requirements_of(Route route, CudaVersion toolkit) {
  // The runtime calls functions that came with driver 550.
  constexpr CudaVersion oldest_driver = {12, 4};
  // A driver runs the finished code of its whole major version, but links only what is no newer.
  const CudaVersion driver = route == Route::driver ? toolkit : CudaVersion{toolkit.major, 0};
  const bool links = route == Route::lto || route == Route::nvjitlink;
  return {std::max(driver, oldest_driver), links ? std::optional(toolkit) : std::nullopt};
}

std::vector<Attempt> prelinked_routes(const Offer& offer, const Machine& machine) {
  return Selector(offer, machine).prelinked();
}

std::vector<Attempt> linking_routes(const Offer& offer, const Machine& machine) {
  return Selector(offer, machine).linking();
}

std::vector<Attempt> select_routes(const Offer& offer, const Machine& machine) {
  std::vector<Attempt> attempts = prelinked_routes(offer, machine);
  for (Attempt& attempt : linking_routes(offer, machine)) attempts.push_back(std::move(attempt));
  return attempts;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
