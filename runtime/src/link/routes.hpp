// Takes the first architecture and route that work, and otherwise says why each one lost.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <kernpack/error.hpp>

#include "link/final_link.hpp"

namespace kernpack::detail {

struct Policy {
  std::optional<Form> form = {};
  Output output = Output::cubin;
  /// Take only what is prelinked or cached.
  bool no_link = false;
  bool use_prelinked = true;
  bool use_cache = true;
  /// Try the driver's linker first: it needs no library opened. Implies the cubin form.
  bool quick = false;
  /// Decide as usual, but link nothing.
  bool dry_run = false;

  /// What KERNPACK_FORM, KERNPACK_NO_LINK and KERNPACK_DUMP ask. `form` outranks the first.
  static Policy from_settings(std::optional<Form> form);
};

/// An attempt, or a whole architecture, that was not taken.
struct Loss {
  Architecture architecture;
  /// As "lto" or "ptx (driver)". Empty for a whole architecture.
  std::string route;
  ErrorCode code = ErrorCode::no_route;
  std::string reason;
  std::string remedy = {};
  std::string log = {};
};

/// Thrown by `obtain`, and turned into an Error by `for_first_architecture`.
struct NoRoute : std::exception {
  explicit NoRoute(std::vector<Loss> all) : losses(std::move(all)) {}

  std::vector<Loss> losses;
};

struct Linked {
  /// A cubin, or PTX if that was asked for or the device is newer than nvJitLink and not at hand.
  std::string code;
  Route route = Route::lto;
  Form form = Form::lto;
  Architecture target;
  /// The routes before it.
  std::vector<Loss> losses = {};
};

Linked obtain(const PackageFile& file, const Recipe& recipe, const Machine& machine,
              const Policy& policy);

/// Calls `take` with the recipe for each architecture that serves the device, most specific first,
/// until a call does not throw NoRoute. Gives what lost before that.
std::vector<Loss> for_first_architecture(const PackageFile& file, const Request& request,
                                         const Machine& machine,
                                         const std::function<void(const Recipe&)>& take);

/// The usual way to use the two together.
std::pair<Recipe, Linked> link_request(const PackageFile& file, const Request& request,
                                       const Machine& machine, const Policy& policy);

/// As "lto", "ptx (driver)" or "prelinked".
std::string describe_route(Route route, Form form);
/// One aligned line for each.
std::string describe_losses(const std::vector<Loss>& losses);

/// Logs, once, if a route lost that would have given faster code than `form` of this recipe.
void warn_of_slower_route(const PackageFile& file, const Recipe& recipe, Form form,
                          const std::vector<Loss>& losses);

/// A machine with this device and whichever nvJitLink suits the package, but no driver.
Machine machine_for(const PackageFile& file, Capability device);
/// The same for a device that is at hand.
Machine machine_of_device(const PackageFile& file, int device);

}  // namespace kernpack::detail
