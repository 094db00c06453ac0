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

  std::vector<Attempt> select() {
    add_prelinked();
    if (offer_.pieces[0].lto) add_lto();
    for (const Route route : {Route::nvjitlink, Route::driver}) {
      if (std::ranges::all_of(offer_.pieces, &Forms::cubin)) add_plain(route, Form::cubin);
      if (has_ptx_route()) add_plain(route, Form::ptx);
    }
    return std::move(attempts_);
  }

 private:
  /// The PTX route also takes every mixture of forms that the other two do not.
  [[nodiscard]] bool has_ptx_route() const {
    const auto& pieces = offer_.pieces;
    // A lone cubin that is already linked has no form, and counts as prelinked.
    if (pieces.size() == 1) return pieces[0].ptx;
    return std::ranges::any_of(pieces, &Forms::ptx) ||
           !(std::ranges::all_of(pieces, &Forms::lto) ||
             std::ranges::all_of(pieces, &Forms::cubin));
  }

  [[nodiscard]] bool uses(Form form, Form route_form) const {
    return std::ranges::any_of(offer_.pieces, [&](const Forms& piece) {
      return form_for(piece, route_form, cubins_run_) == form;
    });
  }

  static void block(Attempt& attempt, bool blocked, const std::string& obstacle,
                    const char* remedy = "") {
    if (!blocked || !attempt.obstacle.empty()) return;
    attempt.obstacle = obstacle;
    attempt.remedy = remedy;
  }

  void need_driver(Attempt& attempt, CudaVersion needed) const {
    if (!machine_.driver) return;
    block(attempt, *machine_.driver < needed,
          concat("needs a driver for CUDA ", needed.name(), "; found ", machine_.driver->name()),
          update_driver);
  }

  void need_nvjitlink(Attempt& attempt, bool reads_ir) const {
    if (!attempt.obstacle.empty()) return;
    const auto& found = machine_.nvjitlink;
    const std::string needs = concat("needs nvJitLink ", offer_.toolkit.name(), " or later");
    block(attempt, !found, needs + "; found none", "Install nvJitLink");
    if (found) {
      const std::string where = concat("; found ", found->version.name(), " at ", found->path);
      block(attempt, found->version < offer_.toolkit, needs + where, install_linker);
      block(attempt, reads_ir && found->version.major != offer_.toolkit.major,
            concat(needs, " in the ", offer_.toolkit.major, " series", where),
            "Install nvJitLink of the package's major version");
    }
    attempt.lacks_linker = !attempt.obstacle.empty();
    if (found) need_driver(attempt, {found->version.major, 0});
  }

  void need_known_device(Attempt& attempt) const {
    if (!attempt.obstacle.empty()) return;
    const CudaVersion version = machine_.nvjitlink->version;
    block(attempt, version <= newest_known_toolkit && !is_listed(machine_.device, version),
          concat("nvJitLink ", version.name(), " does not know device ", machine_.device.name()),
          install_linker);
  }

  void add_prelinked() {
    auto targets = offer_.prelinked;
    std::ranges::sort(targets, more_specific);
    for (const Architecture target : targets) {
      Attempt attempt{.route = Route::prelinked, .form = Form::cubin, .target = target};
      block(attempt, !target.runs_on(machine_.device), "prelinked for sm_" + target.name());
      need_driver(attempt, {offer_.toolkit.major, 0});
      attempts_.push_back(attempt);
    }
  }

  void add_lto() {
    Attempt attempt{.route = Route::lto, .form = Form::lto, .target = target_};
    for (const Forms& piece : offer_.pieces) {
      block(attempt, !piece.lto && !piece.leaf,
            piece.name + " is not LTO-IR, and shares symbols with the rest");
    }
    need_cubins_to_run(attempt);
    need_nvjitlink(attempt, true);
    if (!attempt.obstacle.empty() || is_listed(machine_.device, machine_.nvjitlink->version)) {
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
    block(attempt, !cubins_run_ && uses(Form::cubin, attempt.form),
          concat("machine code for ", offer_.architecture.capability().name(), " does not run on ",
                 machine_.device.name()));
  }

  void need_no_ptxas(Attempt& attempt) const {
    block(attempt, offer_.has_ptxas_flags, "the driver's linker would ignore `ptxas_flags`",
          "Install nvJitLink");
    const bool may_fuse = std::ranges::any_of(offer_.pieces, &Forms::ready_made);
    block(attempt, offer_.forbids_fma && may_fuse,
          "the driver's linker would ignore `fma: false` in ready-made code", "Install nvJitLink");
  }

  void add_plain(Route route, Form form) {
    Attempt attempt{.route = route, .form = form, .target = target_};
    need_cubins_to_run(attempt);
    if (form == Form::cubin && offer_.pieces.size() > 1) {
      block(attempt, offer_.limits_registers, "the slots' cubins would ignore `max_registers`");
      block(attempt, offer_.has_ptxas_flags, "the slots' cubins would ignore `ptxas_flags`");
    }
    if (route == Route::nvjitlink) {
      need_nvjitlink(attempt, uses(Form::lto, form));
      need_known_device(attempt);
    } else {
      block(attempt, uses(Form::lto, form), "the driver cannot link LTO-IR");
      if (form == Form::ptx) need_no_ptxas(attempt);
      block(attempt, !machine_.driver, "needs the device and its driver");
      need_driver(attempt, form == Form::ptx ? offer_.toolkit : CudaVersion{offer_.toolkit.major});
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

Form form_for(const Forms& piece, Form route_form, bool cubins_run) {
  if (route_form == Form::lto && piece.lto) return Form::lto;
  if (route_form == Form::cubin) return Form::cubin;
  if (piece.ptx) return Form::ptx;
  return piece.cubin && (cubins_run || !piece.lto) ? Form::cubin : Form::lto;
}

std::vector<Attempt> select_routes(const Offer& offer, const Machine& machine) {
  return Selector(offer, machine).select();
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
