#include "link/routes.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include "base/background.hpp"
#include "base/lists.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "code/elf.hpp"
#include "code/symbol_names.hpp"
#include "link/back_ends.hpp"
#include "link/cached_links.hpp"
#include "link/offer.hpp"
#include "link/prelinked.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

bool reads_files(const Recipe& recipe) {
  return std::ranges::any_of(recipe.filled,
                             [](const FilledSlot& slot) { return slot.code->reads_files; });
}

class RouteTaker {
 public:
  RouteTaker(const PackageFile& file, const Recipe& recipe, Machine machine, const Policy& policy)
      : file_(file),
        recipe_(recipe),
        machine_(std::move(machine)),
        policy_(policy),
        cache_(reads_files(recipe) ? DiskCache() : policy.cache),
        kernel_(describe_kernel(file.index(), recipe.kernel)) {}

  Linked take() {
    const Activity activity(Activity::Kind::link);
    const Offer offer = offer_of(file_, recipe_, machine_.device);
    auto linked = take_first(prelinked_routes(offer, machine_));
    if (!linked) linked = take_first(linking_routes(offer, machine_.with_linker()));
    if (linked) {
      linked->losses = std::move(losses_);
      return std::move(*linked);
    }
    if (losses_.empty()) {
      const Form form = policy_.form.value_or(Form::lto);
      losses_.push_back(
          {recipe_.architecture,
           {Cause::missing_form, concat("is not all there in the form ", name_of(form)),
            "Add it to the package's `forms`"}});
    }
    throw NoRoute(std::move(losses_));
  }

 private:
  std::optional<Linked> take_first(std::vector<Attempt> attempts) {
    if (policy_.driver_first) std::ranges::reverse(attempts);
    for (const Attempt& attempt : attempts) {
      if (auto linked = wanted(attempt) ? try_route(attempt) : std::nullopt) return linked;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool wanted(const Attempt& attempt) const {
    if (policy_.output == Output::ptx && attempt.route != Route::lto) return false;
    return attempt.serves(policy_.form);
  }

  std::nullopt_t lose(Route route, Form form, Obstacle obstacle) {
    losses_.push_back({recipe_.architecture, std::move(obstacle), route, form});
    return std::nullopt;
  }

  static Obstacle obstacle_of(Cause cause, const Error& error) {
    return {cause, error.cause(), error.remedy(), error.code(), error.log()};
  }

  /// Nothing if the driver refuses the code.
  std::optional<Linked> deliver(std::string code, Route route, Form form, Architecture target) {
    if (is_cubin(code)) lower_virtual_architecture(code, recipe_.architecture);
    Linked linked{std::move(code), route, form, target};
    try {
      if (policy_.load) policy_.load(linked);
      return linked;
    } catch (const RefusedCode& error) {
      return lose(route, form, obstacle_of(Cause::refused_code, error));
    }
  }

  std::optional<Linked> cached(const LinkContext& link) {
    auto code = find_cached(cache_, link);
    if (!code || !tried_entries_.insert(checksum(*code)).second) return std::nullopt;
    if (!policy_.dry_run) count(&Counters::disk_cache_hits);
    log(LogLevel::debug, concat(kernel_, ": found in the disk cache"));
    return deliver(std::move(*code), Route::cache, link.attempt.form, link.attempt.target);
  }

  [[nodiscard]] Obstacle forbidden(const Attempt& attempt) const {
    return {Cause::link_forbidden,
            concat(attempt.form == Form::native ? "needs assembling" : "needs a link",
                   ", which KERNPACK_NO_LINK forbids"),
            recipe_.filled.empty()
                ? concat("To ship it linked, add to the kernel in its manifest: prelink: [",
                         prelink_entry(file_, recipe_, attempt.target), ']')
                : "Callers' code cannot be prelinked; warm the disk cache",
            ErrorCode::link_forbidden};
  }

  std::optional<Linked> try_route(const Attempt& attempt) {
    if (attempt.route == Route::prelinked) {
      if (attempt.obstacle) return lose(attempt.route, attempt.form, *attempt.obstacle);
      std::string code = finished_cubin(file_, recipe_, {attempt.target, attempt.form});
      if (!policy_.dry_run) count(&Counters::prelinked_hits);
      return deliver(std::move(code), Route::prelinked, attempt.form, attempt.target);
    }
    const LinkContext context{file_, recipe_, attempt, machine_};
    const bool whole = attempt.form == Form::native;
    if (!whole && (!attempt.obstacle || attempt.obstacle->cause == Cause::no_linker)) {
      if (auto linked = cached(context)) return linked;
    }
    if (policy_.no_link) return lose(attempt.route, attempt.form, forbidden(attempt));
    if (attempt.obstacle) return lose(attempt.route, attempt.form, *attempt.obstacle);
    if (whole)
      return deliver(native_ptx(file_, recipe_), attempt.route, attempt.form, attempt.target);
    if (policy_.dry_run) return Linked{"", attempt.route, attempt.form, attempt.target};
    std::optional<FileLock> lock;
    cache_.lock(cache_key(context), lock);
    if (auto linked = cached(context)) return linked;
    return link(context);
  }

  std::optional<Linked> link(const LinkContext& context) {
    const Attempt& attempt = context.attempt;
    const TraceRange range("link " + kernel_);
    const auto start = std::chrono::steady_clock::now();
    std::string code;
    try {
      code = final_link(file_, recipe_, attempt, machine_, policy_.output, policy_.dump_dir,
                        policy_.report);
    } catch (const WrongLink& error) {
      count(&Counters::failed_links);
      lose(attempt.route, attempt.form, obstacle_of(Cause::wrong_link, error));
      throw NoRoute(std::move(losses_));
    } catch (const Error& error) {
      // No other route mends a damaged package or a caller's mistake.
      if (error.code() != ErrorCode::link_failed && error.code() != ErrorCode::missing_library &&
          error.code() != ErrorCode::driver) {
        throw;
      }
      count(&Counters::failed_links);
      return lose(attempt.route, attempt.form, obstacle_of(Cause::link_failed, error));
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
        attempt.route == Route::lto && !links_at_level_zero(recipe_) && lto_is_impaired();
    auto linked = deliver(std::move(code), attempt.route, attempt.form, attempt.target);
    if (linked && cache_.limit() > 0 && is_cubin(linked->code) && !impaired) {
      if (const auto maker = maker_of(context))
        cache_.store(cache_key(context), *maker, linked->code);
    }
    return linked;
  }

  const PackageFile& file_;
  const Recipe& recipe_;
  Machine machine_;
  const Policy& policy_;
  DiskCache cache_;
  std::string kernel_;
  std::vector<Loss> losses_;
  /// The checksums of what the cache has given.
  std::set<std::uint64_t> tried_entries_;
};

}  // namespace

Policy Policy::of(const Settings& settings, std::optional<Form> form) {
  Policy policy{.form = form ? form : settings.form,
                .no_link = settings.no_link.value_or(false),
                .dump_dir = settings.dump.value_or("")};
  // A dump is of a link, so nothing may spare the link.
  if (policy.no_link || policy.dump_dir.empty()) policy.cache = DiskCache(settings);
  return policy;
}

Linked obtain(const PackageFile& file, const Recipe& recipe, const Machine& machine,
              const Policy& policy) {
  return RouteTaker(file, recipe, machine, policy).take();
}

std::string prelink_entry(const PackageFile& file, const Recipe& recipe, Architecture target) {
  std::string entry = concat("{arch: ", target.name());
  for (const auto& [axis, value] : named_values(file.index(), recipe.kernel, recipe.values))
    entry += concat(", ", axis, ": ", value);
  return entry += '}';
}

std::vector<Loss> for_first_architecture(const PackageFile& file, const Request& request,
                                         const Machine& machine,
                                         const std::function<void(const Recipe&)>& take) {
  const std::string kernel = describe_kernel(file.index(), request.kernel);
  std::vector<Loss> losses;
  const auto [rules, query] = with_rules(file, request);
  for (const Resolution& resolution : resolve(rules, query, machine.device)) {
    const auto recipe =
        resolution.offered() ? make_recipe(file, request, resolution) : std::nullopt;
    if (!recipe) {
      const std::string reason =
          resolution.offered()
              ? kernel + " does not offer these values: no variant was built for them"
              : describe_refusal(file.index(), request.kernel, rules, resolution);
      losses.push_back(
          {resolution.architecture,
           resolution.verdict == Resolution::Verdict::other_device
               ? Obstacle{Cause::other_device, reason}
               : Obstacle{Cause::not_offered, reason, "", ErrorCode::invalid_argument}});
      continue;
    }
    if (!recipe->unfilled.empty()) {
      throw_error(ErrorCode::invalid_argument,
                  concat(kernel, " needs code for '", view(recipe->unfilled[0]->function()),
                         "': that open slot has no implementation for these values"));
    }
    try {
      take(*recipe);
      return losses;
    } catch (const NoRoute& failure) {
      add_all(losses, failure.losses);
      if (losses.back().obstacle.cause == Cause::wrong_link) break;
    }
  }
  throw_losses(concat(kernel, " cannot run on ", machine.name), losses, machine.device);
}

std::vector<std::string> restore_kernel_names(std::string& code, const Recipe& recipe) {
  std::vector<std::string> symbols;
  for (const format::Entry* entry : items(recipe.variant->entries()))
    symbols.push_back(restore_kernel_name(code, view(entry->symbol())));
  return symbols;
}

std::pair<Recipe, Linked> link_request(const PackageFile& file, const Request& request,
                                       const Machine& machine, const Policy& policy) {
  std::pair<Recipe, Linked> result;
  const auto earlier = for_first_architecture(file, request, machine, [&](const Recipe& recipe) {
    result.second = obtain(file, recipe, machine, policy);
    result.first = Recipe(recipe);
  });
  add_in_front(result.second.losses, earlier);
  restore_kernel_names(result.second.code, result.first);
  return result;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
