#include "link/routes.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include "base/background.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "code/elf.hpp"
#include "link/back_ends.hpp"
#include "link/disk_cache.hpp"
#include "link/offer.hpp"
#include "link/prelinked.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

std::string prelink_line(const PackageFile& file, const Recipe& recipe, Architecture target) {
  std::string line = concat("prelink: [{arch: ", target.name());
  for (const auto& [axis, value] : named_values(file.index(), recipe.kernel, recipe.values)) {
    line += concat(", ", axis, ": ", value);
  }
  return line + "}]";
}

class RouteTaker {
 public:
  RouteTaker(const PackageFile& file, const Recipe& recipe, const Machine& machine,
             const Policy& policy)
      : file_(file),
        recipe_(recipe),
        machine_(machine),
        policy_(policy),
        cache_(policy.use_cache ? DiskCache::from_settings() : DiskCache("", 0, false)),
        kernel_(describe_kernel(file.index(), recipe.kernel)) {}

  Linked take() {
    const Activity activity(Activity::Kind::link);
    auto attempts = select_routes(offer_of(file_, recipe_, machine_.device), machine_);
    std::erase_if(attempts, [&](const Attempt& attempt) { return !wanted(attempt); });
    if (policy_.quick) std::ranges::reverse(attempts);
    for (const Attempt& attempt : attempts) {
      if (auto linked = try_route(attempt)) {
        linked->losses = std::move(losses_);
        return std::move(*linked);
      }
    }
    if (attempts.empty()) {
      const Form form = policy_.form.value_or(Form::lto);
      losses_.push_back({recipe_.architecture, "", ErrorCode::no_route,
                         concat("is not all there in the form ", name_of(form)),
                         "Add it to the package's `forms`"});
    }
    throw NoRoute(std::move(losses_), false);
  }

 private:
  [[nodiscard]] bool wanted(const Attempt& attempt) const {
    if (policy_.output == Output::ptx && attempt.route != Route::lto) return false;
    if (attempt.route == Route::prelinked) return policy_.use_prelinked && !policy_.form;
    return !policy_.form || attempt.form == *policy_.form;
  }

  void lose(const Attempt& attempt, ErrorCode code, const std::string& reason,
            const std::string& remedy, const std::string& log = {}) {
    losses_.push_back({recipe_.architecture, describe_route(attempt.route, attempt.form), code,
                       reason, remedy, log});
  }

  [[nodiscard]] Key cache_key(const Attempt& attempt) const {
    KeyBuilder key;
    key.add(recipe_.key).add(name_of(attempt.form)).add(attempt.target.name());
    // The first release may have stored wrong code for these, under the plain key.
    if (!recipe_.filled.empty() || in_link_order(recipe_)[0].piece != recipe_.ingredients[0].piece)
      key.add("kept apart and ordered");
    return key.key();
  }

  /// Nothing if the attempt's linker is missing.
  [[nodiscard]] std::optional<std::uint64_t> linker_identity(const Attempt& attempt) const {
    if (attempt.lacks_linker) return std::nullopt;
    return attempt.route == Route::driver ? machine_.driver->number()
                                          : machine_.nvjitlink->identity;
  }

  /// Nothing if the driver refuses the code.
  std::optional<Linked> deliver(std::string code, Route route, Form form, Architecture target) {
    if (is_cubin(code)) lower_virtual_architecture(code, recipe_.architecture);
    Linked linked{std::move(code), route, form, target};
    try {
      if (policy_.load) policy_.load(linked);
      return linked;
    } catch (const RefusedCode& error) {
      losses_.push_back(
          {recipe_.architecture, describe_route(route, form), error.code(), error.cause()});
      return std::nullopt;
    }
  }

  std::optional<Linked> cached(const Attempt& attempt) {
    auto code = cache_.find(cache_key(attempt), linker_identity(attempt));
    if (!code || !tried_entries_.insert(checksum(*code)).second) return std::nullopt;
    if (!policy_.dry_run) count(&Counters::disk_cache_hits);
    log(LogLevel::debug, concat(kernel_, ": found in the disk cache"));
    return deliver(std::move(*code), Route::cache, attempt.form, attempt.target);
  }

  std::optional<Linked> try_route(const Attempt& attempt) {
    if (attempt.obstacle.empty() && attempt.route == Route::prelinked) {
      auto [code, form] = prelinked_cubin(file_, recipe_, attempt.target);
      if (!policy_.dry_run) count(&Counters::prelinked_hits);
      return deliver(std::move(code), Route::prelinked, form, attempt.target);
    }
    if (attempt.obstacle.empty() || attempt.lacks_linker) {
      if (auto linked = cached(attempt)) return linked;
    }
    const std::string prelink =
        concat("add to the kernel in its manifest: ", prelink_line(file_, recipe_, attempt.target));
    if (policy_.no_link && attempt.route != Route::prelinked) {
      lose(attempt, ErrorCode::link_forbidden, "needs a link, which KERNPACK_NO_LINK forbids",
           recipe_.filled.empty() ? "To ship it linked, " + prelink
                                  : "Callers' code cannot be prelinked; warm the disk cache");
      return std::nullopt;
    }
    if (!attempt.obstacle.empty()) {
      lose(attempt, ErrorCode::no_route, attempt.obstacle, attempt.remedy);
      return std::nullopt;
    }
    if (policy_.dry_run) return Linked{"", attempt.route, attempt.form, attempt.target};
    std::optional<FileLock> lock;
    if (policy_.use_cache) cache_.lock(cache_key(attempt), lock);
    if (auto linked = cached(attempt)) return linked;
    return link(attempt);
  }

  std::optional<Linked> link(const Attempt& attempt) {
    const TraceRange range("link " + kernel_);
    const auto start = std::chrono::steady_clock::now();
    std::string code;
    try {
      code = final_link(file_, recipe_, attempt, machine_, policy_.output);
    } catch (const WrongLink& error) {
      count(&Counters::failed_links);
      lose(attempt, error.code(), error.cause(), error.remedy(), error.log());
      throw NoRoute(std::move(losses_), true);
    } catch (const Error& error) {
      // No other route mends a damaged package or a caller's mistake.
      if (error.code() != ErrorCode::link_failed && error.code() != ErrorCode::missing_library &&
          error.code() != ErrorCode::driver) {
        throw;
      }
      count(&Counters::failed_links);
      lose(attempt, error.code(), error.cause(), error.remedy(), error.log());
      return std::nullopt;
    }
    const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(
                                  std::chrono::steady_clock::now() - start)
                                  .count();
    count(&Counters::links);
    count(&Counters::link_microseconds, microseconds);
    log(LogLevel::info,
        concat("linked ", kernel_, " for sm_", attempt.target.name(), " from ",
               describe_route(attempt.route, attempt.form), " in ", microseconds / 1000, " ms"));
    // Other processes must not inherit code that is slower than they would link.
    const bool impaired =
        attempt.route == Route::lto && recipe_.options->opt() != 0 && lto_is_impaired();
    auto linked = deliver(std::move(code), attempt.route, attempt.form, attempt.target);
    if (linked && policy_.use_cache && is_cubin(linked->code) && !impaired) {
      cache_.store(cache_key(attempt), *linker_identity(attempt), linked->code);
    }
    return linked;
  }

  const PackageFile& file_;
  const Recipe& recipe_;
  const Machine& machine_;
  const Policy& policy_;
  DiskCache cache_;
  std::string kernel_;
  std::vector<Loss> losses_;
  /// The checksums of what the cache has given.
  std::set<std::uint64_t> tried_entries_;
};

}  // namespace

Policy Policy::from_settings(std::optional<Form> form) {
  // A dump is of a link, so nothing may spare the link.
  const bool dumping = !environment("KERNPACK_DUMP").empty();
  const bool no_link = flag_setting("KERNPACK_NO_LINK");
  return {
      .form = form ? form : form_setting(), .no_link = no_link, .use_cache = no_link || !dumping};
}

Linked obtain(const PackageFile& file, const Recipe& recipe, const Machine& machine,
              const Policy& policy) {
  return RouteTaker(file, recipe, machine, policy).take();
}

std::vector<Loss> for_first_architecture(const PackageFile& file, const Request& request,
                                         const Machine& machine,
                                         const std::function<void(const Recipe&)>& take) {
  const std::string kernel = describe_kernel(file.index(), request.kernel);
  std::vector<Loss> losses;
  for (const Architecture architecture : architectures_of(file.index(), request.kernel)) {
    if (!architecture.serves(machine.device)) {
      losses.push_back(
          {architecture, "", ErrorCode::no_route, "built for " + devices_served(architecture)});
      continue;
    }
    std::optional<Recipe> recipe;
    try {
      recipe =
          make_recipe(file, request, architecture, complete(file.index(), request, architecture));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
      losses.push_back({architecture, "", error.code(), error.cause()});
      continue;
    }
    if (!recipe->unfilled.empty()) {
      throw Error(ErrorCode::invalid_argument,
                  concat(kernel, " needs code for '", view(recipe->unfilled[0]->function()),
                         "': that open slot has no implementation for these values"));
    }
    try {
      take(*recipe);
      return losses;
    } catch (const NoRoute& failure) {
      losses.insert(losses.end(), failure.losses.begin(), failure.losses.end());
      if (failure.is_wrong) break;
    }
  }
  throw_losses(concat(kernel, " cannot run on ", machine.name), losses, machine.device);
}

std::pair<Recipe, Linked> link_request(const PackageFile& file, const Request& request,
                                       const Machine& machine, const Policy& policy) {
  std::pair<Recipe, Linked> result;
  const auto earlier = for_first_architecture(file, request, machine, [&](const Recipe& recipe) {
    result = {recipe, obtain(file, recipe, machine, policy)};
  });
  result.second.losses.insert(result.second.losses.begin(), earlier.begin(), earlier.end());
  return result;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
