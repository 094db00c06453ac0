// Which routes can turn a recipe into machine code on a machine. Pure functions.
#pragma once

#include <string>
#include <vector>

#include <kernpack/kernel.hpp>

#include "link/machine.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The forms in which one piece of a link is at hand.
struct Forms {
  std::string name;
  bool lto = false;
  bool ptx = false;
  bool cubin = false;
  /// It can be linked in after LTO, since it shares nothing with the rest.
  bool leaf = false;
  bool ready_made = false;
};

/// What selection needs to know of a recipe.
struct Offer {
  Architecture architecture;
  CudaVersion toolkit;
  /// The first holds the kernels.
  std::vector<Forms> pieces;
  /// The targets that it was prelinked for.
  std::vector<Architecture> prelinked = {};
  bool limits_registers = false;
  bool has_ptxas_flags = false;
  bool forbids_fma = false;
};

struct Attempt {
  /// Never `cache`: the disk cache is asked for each route in turn.
  Route route = Route::lto;
  Form form = Form::lto;
  Architecture target;
  /// nvJitLink does not know the device, so it stops at PTX and the driver finishes.
  bool stops_at_ptx = false;
  /// Why it cannot be taken. Empty if it can.
  std::string obstacle = {};
  std::string remedy = {};
  /// The obstacle is only a missing or old linker, so a cached result may serve.
  bool lacks_linker = false;
};

/// Every route that the offer has code for, best first.
std::vector<Attempt> select_routes(const Offer& offer, const Machine& machine);

/// What to run LTO for: the attempt's target, or the newest that nvJitLink knows if it stops at
/// PTX.
Architecture ir_target(Architecture code, const Attempt& attempt, const Machine& machine);

/// The form in which a route takes a piece: its own if the piece has it.
Form form_for(const Forms& piece, Form route_form, bool cubins_run);

}  // namespace kernpack::inline KERNPACK_ABI::detail
