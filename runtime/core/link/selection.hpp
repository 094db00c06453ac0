// Which routes can turn a recipe into machine code on a machine. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <kernpack/error.hpp>
#include <kernpack/kernel.hpp>

#include "link/machine.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The forms in which one piece of a link is at hand.
struct PieceForms {
  std::string name;
  bool lto = false;
  bool ptx = false;
  bool cubin = false;
  /// It can be linked in after LTO, since it shares nothing with the rest.
  bool leaf = false;
  bool ready_made = false;
  /// What its cubin is for, if that is not what the unit is built for.
  std::optional<Architecture> cubin_architecture = {};

  /// A kernel that is only native has none that could be linked.
  [[nodiscard]] bool has_code() const { return lto || ptx || cubin || ready_made; }
};

/// Machine code that the package holds, and the form that it was made from.
struct Finished {
  Architecture target;
  Form form = Form::cubin;
};

/// What selection needs to know of a recipe.
struct Offer {
  Architecture architecture;
  CudaVersion toolkit;
  /// The first holds the kernels.
  std::vector<PieceForms> pieces;
  std::vector<Finished> prelinked = {};
  bool limits_registers = false;
  bool has_ptxas_flags = false;
  bool forbids_fma = false;
  /// The toolkit of ready-made machine code among the pieces, which may not be the package's.
  std::optional<CudaVersion> cubin_toolkit = {};
  bool has_native_ptx = false;
};

/// Why an architecture or a route is not taken.
enum class Cause {
  other_device,
  /// The kernel does not offer the request for this architecture.
  not_offered,
  missing_form,
  /// The pieces are in forms that this route cannot join.
  mixed_forms,
  ignored_option,
  no_driver,
  old_driver,
  /// nvJitLink is missing or does not fit. What another machine has cached may still serve.
  no_linker,
  unknown_device,
  link_forbidden,
  link_failed,
  /// The inputs do not fit together, so nothing else may be tried.
  wrong_link,
  refused_code,
};

struct Obstacle {
  Cause cause;
  /// The rest is for people, but for the code of the Error that it may become.
  std::string reason;
  std::string remedy = {};
  ErrorCode code = ErrorCode::no_route;
  std::string log = {};
};

struct Attempt {
  /// Never `cache`: the disk cache is asked for each route in turn.
  Route route = Route::lto;
  Form form = Form::lto;
  Architecture target;
  /// nvJitLink does not know the device, so it stops at PTX and the driver finishes.
  bool stops_at_ptx = false;
  std::optional<Obstacle> obstacle = {};

  /// Whether a request that names a form may take it. Such a request takes no prelink of a form
  /// that it could link.
  [[nodiscard]] bool serves(std::optional<Form> asked) const {
    return !asked || (form == *asked && (form == Form::native || route != Route::prelinked));
  }
};

/// The oldest versions with which a route can work.
struct Requirements {
  CudaVersion driver;
  std::optional<CudaVersion> nvjitlink;
};

/// For code of `toolkit`.
Requirements requirements_of(Route route, CudaVersion toolkit);

/// The routes that the offer has code for, best first: those that link nothing, which ask nothing
/// of the machine's nvJitLink; those that link; and both.
std::vector<Attempt> prelinked_routes(const Offer& offer, const Machine& machine);
std::vector<Attempt> linking_routes(const Offer& offer, const Machine& machine);
std::vector<Attempt> select_routes(const Offer& offer, const Machine& machine);

/// What to run LTO for: the attempt's target, or the newest that nvJitLink knows if it stops at
/// PTX.
Architecture ir_target(Architecture code, const Attempt& attempt, const Machine& machine);

/// The form in which a route takes a piece: its own if the piece has it.
Form form_for(const PieceForms& piece, Form route_form, bool cubins_run);

}  // namespace kernpack::inline KERNPACK_ABI::detail
