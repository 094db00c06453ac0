#include "cli/tune_targets.hpp"

#include <algorithm>

#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "generate/stored_calls.hpp"
#include "manifest/node_reader.hpp"
#include "measure/elements.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t most_tuned = 10'000;

/// As in `explain`, one --size may be followed by several. Those look like a kernel or values.
Arguments with_all_sizes(const format::Index& index, Arguments arguments) {
  const auto moves = [&](const std::string& word) {
    const auto names_it = [&](const format::Axis* axis) {
      return word.starts_with(axis->name()->str() + '=');
    };
    if (arguments.sizes.empty() || !contains(word, "=") ||
        std::ranges::any_of(*index.axes(), names_it))
      return false;
    arguments.sizes.push_back(word);
    return true;
  };
  if (moves(arguments.kernel)) arguments.kernel.clear();
  std::erase_if(arguments.values, moves);
  if (arguments.kernel.empty() && !arguments.values.empty())
    throw UsageError(concat("'", arguments.values[0], "' needs a kernel's name before it"));
  return arguments;
}

/// Every combination of the values of --size.
std::vector<Sizes> size_combinations(const Arguments& arguments) {
  std::vector<Sizes> all(1);
  for (const std::string& text : arguments.sizes) {
    const auto [name, list] = split_setting(text, "NAME=N,N");
    if (std::ranges::count(all[0], name, &Sizes::value_type::first) > 0)
      throw UsageError(concat("the size '", name, "' is given twice"));
    std::vector<Sizes> longer;
    for (const std::string_view value : split(list, ',')) {
      const auto number = parse_integer(trim(value));
      if (!number) throw UsageError(concat("--size takes whole numbers, not '", text, "'"));
      if (longer.size() + all.size() > most_tuned)
        throw UsageError("--size makes more than 10,000 combinations");
      for (const Sizes& start : all) longer.emplace_back(start).emplace_back(name, *number);
    }
    if (longer.empty()) throw UsageError(concat("the size '", name, "' has no value"));
    all = std::move(longer);
  }
  return all;
}

class TargetFinder {
 public:
  TargetFinder(const PackageFile& file, const Arguments& arguments, const DeviceLimits& device)
      : file_(file), index_(file.index()), arguments_(arguments), device_(device) {
    if (arguments.kernel.empty()) return;
    kernel_ = find_kernel(index_, arguments.kernel);
    choices_ = choices_of(index_, *kernel_, arguments);
  }

  void add_recorded() {
    for (RecordedCall& call : read_recording(file_, arguments_.recordings).calls) {
      const Request request = request_titled(file_, call.title, true);
      if (is_wanted(request)) target(request).recorded.push_back(std::move(call));
    }
  }

  void add_named() {
    for (std::uint32_t kernel = 0; kernel < index_.kernels()->size(); ++kernel) {
      const AxisSet chosen = chosen_axes(*index_.kernels()->Get(kernel));
      if (kernel_ == kernel && chosen.empty()) {
        throw_error(ErrorCode::invalid_argument,
                    describe_kernel(index_, kernel) +
                        " has no `call` with `choose`, so nothing can be tuned");
      }
      if (kernel_.value_or(kernel) != kernel || chosen.empty()) continue;
      const Request start{
          .kernel = kernel, .given = Values(index_.axes()->size(), none), .is_call = true};
      for (const Request& each : offered_requests(file_, start, arguments_, chosen)) target(each);
    }
  }

  void add_earlier(const Results& earlier, bool adds_calls) {
    for (const auto& [name, study] : earlier.studies) {
      if (!is_title_in(file_, name.title)) continue;
      if (adds_calls) try_to_add(name.title);
      const auto found = targets_.find(name.title);
      if (found == targets_.end()) continue;
      for (const auto& [sizes, findings] : study.findings) found->second.sizes.push_back(sizes);
    }
  }

  std::vector<TuneTarget> take() {
    std::vector<TuneTarget> all;
    for (auto& [title, each] : targets_) {
      if (each.sizes.empty()) each.sizes = size_combinations(arguments_);
      all.push_back(std::move(each));
    }
    return all;
  }

 private:
  [[nodiscard]] bool is_wanted(const Request& request) const {
    const auto has_value = [&](const auto& each) {
      return std::ranges::count(each.second, request.given[each.first]) > 0;
    };
    return kernel_.value_or(request.kernel) == request.kernel &&
           !chosen_axes(*at(index_.kernels(), request.kernel)).empty() &&
           std::ranges::all_of(choices_, has_value);
  }

  TuneTarget& target(const Request& request) {
    auto [known, is_new] = titles_.try_emplace({request.kernel, request.given});
    if (is_new) known->second = CallPlan(file_, request, device_).title;
    return targets_.try_emplace(known->second, TuneTarget{request}).first->second;
  }

  void try_to_add(const std::string& title) try {
    target(request_titled(file_, title, true));
  } catch (const Error& error) {
    print_diagnostics(concat("kernpack: warning: ", title, " is left out: ", error.cause(), '\n'));
  }

  const PackageFile& file_;
  const format::Index& index_;
  const Arguments& arguments_;
  DeviceLimits device_;
  std::optional<std::uint32_t> kernel_;
  Choices choices_;
  std::map<std::pair<std::uint32_t, Values>, std::string> titles_;
  std::map<std::string, TuneTarget> targets_;
};

void require_array(const PackageFile& file, const std::string& name) {
  std::set<std::string> valid;
  for (const format::Kernel* kernel : *file.index().kernels()) {
    for (const format::Call* call : calls_of(*kernel)) {
      for (const format::Array* each : items(call->arrays())) valid.insert(each->name()->str());
    }
  }
  if (!valid.contains(name))
    throw UsageError(unknown_name("array", name, "", {valid.begin(), valid.end()}));
}

}  // namespace

std::vector<TuneTarget> tune_targets(const PackageFile& file, const Arguments& given,
                                     const Results& earlier, const DeviceLimits& device) {
  const Arguments arguments = with_all_sizes(file.index(), given);
  TargetFinder finder(file, arguments, device);
  if (!arguments.recordings.empty()) {
    finder.add_recorded();
  } else {
    if (!arguments.kernel.empty() || !arguments.sizes.empty()) finder.add_named();
    if (arguments.sizes.empty()) finder.add_earlier(earlier, arguments.kernel.empty());
  }
  return finder.take();
}

Method method_of(const PackageFile& file, const Arguments& arguments) {
  Method method{
      arguments.l2 == "cold", arguments.tolerance, arguments.time_limit, {}, arguments.scratch};
  for (const std::string& name : method.scratch) require_array(file, name);
  const std::vector<NumberType> types = plain_number_types();
  for (const std::string& text : arguments.dtypes) {
    const auto [array, name] = split_setting(text, "ARRAY=TYPE");
    require_array(file, array);
    const auto type = std::ranges::find(types, name, &NumberType::name);
    if (type == types.end()) {
      std::vector<std::string> valid(types.size());
      std::ranges::transform(types, valid.begin(), &NumberType::name);
      throw UsageError(unknown_name("type", name, "", valid));
    }
    method.dtypes[array] = *type;
  }
  return method;
}

}  // namespace kernpack::compiler
