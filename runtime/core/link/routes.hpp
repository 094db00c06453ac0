// Takes the first architecture and route that work, and otherwise says why each one lost.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "link/disk_cache.hpp"
#include "link/final_link.hpp"
#include "link/losses.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct Linked {
  /// A cubin. It is PTX if that was asked for, if the device is newer than nvJitLink and not at
  /// hand, or if it is native PTX, which may be in a fatbin.
  std::string code;
  Route route = Route::lto;
  Form form = Form::lto;
  Architecture target;
  /// The routes before it.
  std::vector<Loss> losses = {};
};

/// Thrown for code that the driver will not load. Another route's may serve.
struct RefusedCode : Error {
  explicit RefusedCode(const std::string& cause) : Error(ErrorCode::driver, cause) {}
};

struct Policy {
  std::optional<Form> form = {};
  Output output = Output::cubin;
  /// Take only what is prelinked or cached.
  bool no_link = false;
  DiskCache cache = {};
  /// Where the files of each link are kept, if anywhere.
  std::string dump_dir = {};
  /// For an instant start: try the driver's linker first, since it needs no library opened.
  bool driver_first = false;
  /// Decide as usual, but link nothing.
  bool dry_run = false;
  /// As for `final_link`.
  std::string* report = nullptr;
  /// Is given each result before it counts, and may throw RefusedCode.
  std::function<void(const Linked&)> load = {};

  /// `form` overrides that of the settings.
  static Policy of(const Settings& settings, std::optional<Form> form);
};

/// Thrown by `obtain`, and turned into an Error by `for_first_architecture`.
struct NoRoute : std::exception {
  explicit NoRoute(std::vector<Loss> all) : losses(std::move(all)) {}

  std::vector<Loss> losses;
};

Linked obtain(const PackageFile& file, const Recipe& recipe, const Machine& machine,
              const Policy& policy);

/// Calls `take` with the recipe for each architecture that serves the device, most specific first,
/// until a call does not throw NoRoute. Gives what lost before that.
std::vector<Loss> for_first_architecture(const PackageFile& file, const Request& request,
                                         const Machine& machine,
                                         const std::function<void(const Recipe&)>& take);

/// Gives each kernel of the recipe's code its plain symbol, and returns those. Prelinks and the
/// disk cache keep the package's symbols.
std::vector<std::string> restore_kernel_names(std::string& code, const Recipe& recipe);

/// What a manifest's `prelink` lists for the recipe, as "{arch: 90, type: f32}".
std::string prelink_entry(const PackageFile& file, const Recipe& recipe, Architecture target);

/// The usual way to use the three together.
std::pair<Recipe, Linked> link_request(const PackageFile& file, const Request& request,
                                       const Machine& machine, const Policy& policy);

}  // namespace kernpack::inline KERNPACK_ABI::detail
