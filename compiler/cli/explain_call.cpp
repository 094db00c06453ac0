#include "cli/explain_call.hpp"

#include <algorithm>

#include "link/routes.hpp"
#include "manifest/node_reader.hpp"
#include "nvidia/driver.hpp"
#include "tuning/call_arguments.hpp"
#include "tuning/space.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using NamedSizes = std::map<std::string, std::int64_t, std::less<>>;

/// --size takes the words after it, and some of those may be the values of axes.
NamedSizes take_sizes(const PackageFile& file, Arguments& arguments) {
  const format::Index& index = file.index();
  const auto& axes = *index.kernels()->Get(find_kernel(index, arguments.kernel))->axes();
  NamedSizes sizes;
  for (const std::string& text : arguments.sizes) {
    const auto [name, value] = split_setting(text, "NAME=N");
    const auto is_named = [&name = name](const format::Axis* axis) {
      return view(axis->name()) == name;
    };
    const auto number = parse_integer(value);
    if (std::ranges::any_of(axes, is_named, [&](auto axis) { return at(index.axes(), axis); }) &&
        std::ranges::none_of(arguments.values, [&name = name](const std::string& given) {
          return given.starts_with(name + '=');
        })) {
      arguments.values.push_back(text);
    } else if (!number) {
      throw UsageError(concat("--size takes a whole number, not '", text, "'"));
    } else if (!sizes.emplace(name, *number).second) {
      throw UsageError(concat("the size '", name, "' is given twice"));
    }
  }
  return sizes;
}

/// Pointers are null, and so aligned, unless they are given.
CallArguments arguments_with(const CallPlan& plan, const NamedSizes& sizes) {
  CallArguments arguments(plan);
  for (const auto& [name, value] : sizes) {
    if (argument_named(plan, name) ||
        (name != multiprocessors_name && name != max_shared_memory_name))
      arguments.set(name, value);
  }
  for (const Candidate& each : plan.candidates) {
    for (const Formulas* list : each.launch_formulas()) arguments.require(*list);
  }
  return arguments;
}

std::string describe_extent(const Dim3& size) {
  return concat(size.x, " x ", size.y, " x ", size.z);
}

void add_specialization(const std::vector<Specialization>& all, Addresses arguments,
                        std::vector<std::vector<std::string>>& rows) {
  if (all.empty()) return;
  const size_t position = specialization_for(all, arguments);
  const auto text = [](const Formula& each) { return view(each.expression().text()); };
  const std::string conditions = join(all[position].conditions, ", ", text);
  rows.push_back({"specialization", concat(position + 1, " of ", all.size(), ", for ",
                                           conditions.empty() ? "any arguments" : conditions)});
  if (const std::uint32_t bytes = all[position].stored->scratch(); bytes != 0)
    rows.push_back({"scratch memory", concat(bytes, " bytes for each block")});
}

}  // namespace

std::optional<ExplainedCall> explain_call(const PackageFile& file, Arguments arguments,
                                          const Settings& settings) {
  if (arguments.sizes.empty()) return std::nullopt;
  const NamedSizes sizes = take_sizes(file, arguments);
  const Request request = request_of(file, arguments, true);
  const Machine machine = machines_of(file, arguments, settings)[0];
  DeviceLimits device =
      arguments.devices.empty() ? limits_of(current_device()) : typical_limits(machine.device);
  std::string assumed;
  for (const auto& [name, limit] : {std::pair(multiprocessors_name, &device.multiprocessors),
                                    {max_shared_memory_name, &device.max_shared_memory}}) {
    if (const auto given = sizes.find(name); given != sizes.end()) *limit = given->second;
    assumed += concat(name, '=', *limit, ' ');
  }
  Space space(file, request, device);
  CallPlan& plan = space.plan;
  if (request.slots.empty()) {
    plan.use_tuning(arguments.devices.empty() ? model_of(current_device())
                                              : concat(machine.device.name(), ' ', arguments.model),
                    settings);
  }
  const CallArguments given = arguments_with(plan, sizes);
  const std::vector<const void*> addresses = given.addresses();
  Policy policy = Policy::of(settings, request.form);
  policy.dry_run = true;
  const auto [position, config] = plan.decide(addresses.data(), [&](size_t candidate) {
    const Request own = request_for(file, request, plan.candidates[candidate]);
    return link_request(file, own, machine, policy).first.architecture;
  });

  const std::string chosen = space.describe(position);
  ExplainedCall explained{request_for(file, request, plan.candidates[position]),
                          {{"chosen", chosen.empty() ? "nothing is left to choose" : chosen}}};
  auto& rows = explained.rows;
  const std::string reason = plan.reason(position, addresses.data());
  for (const std::string_view line : split(reason, '\n'))
    rows.push_back({rows.size() == 1 ? "why" : "", std::string(line)});
  rows.push_back(
      {"grid", describe_extent(config.grid) + (is_empty(config.grid) ? ", so no launch" : "")});
  if (!is_empty(config.grid)) {
    rows.push_back({"block", describe_extent(config.block)});
    if (config.cluster.x != 0) rows.push_back({"cluster", describe_extent(config.cluster)});
    rows.push_back({"shared memory", concat(size_t{config.shared_memory}, " bytes")});
    add_specialization(plan.candidates[position].specializations, addresses.data(), rows);
  }
  rows.push_back({arguments.devices.empty() ? "device" : "assumed", assumed});
  return explained;
}

}  // namespace kernpack::compiler
