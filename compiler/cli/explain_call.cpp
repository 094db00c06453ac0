#include "cli/explain_call.hpp"

#include <algorithm>
#include <cstring>

#include "call/call_plan.hpp"
#include "call/numbers.hpp"
#include "link/routes.hpp"
#include "manifest/node_reader.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Sizes = std::map<std::string, std::int64_t, std::less<>>;

/// Those of the best-known device of each capability: T4, A100, A10, Orin, L4, H100, B200 and so
/// on.
DeviceLimits typical_limits(Capability device) {
  struct Row {
    int number, multiprocessors, kibibytes;
  };
  constexpr Row rows[] = {{50, 24, 48},    {70, 80, 96},   {75, 40, 64},  {80, 108, 163},
                          {86, 72, 99},    {87, 16, 163},  {88, 58, 99},  {90, 132, 227},
                          {100, 148, 227}, {110, 20, 227}, {120, 170, 99}};
  Row found = rows[0];
  for (const Row& row : rows) found = row.number <= device.number() ? row : found;
  return {device, found.multiprocessors, found.kibibytes * std::int64_t{1024}};
}

/// --size takes the words after it, and some of those may be the values of axes.
Sizes take_sizes(const PackageFile& file, Arguments& arguments) {
  const format::Index& index = file.index();
  const auto& axes = *index.kernels()->Get(find_kernel(index, arguments.kernel))->axes();
  Sizes sizes;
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

/// The arguments of a call. Pointers are null, and so aligned, unless they are given.
class SizedArguments {
 public:
  SizedArguments(const CallPlan& plan, Sizes sizes) : plan_(plan), sizes_(std::move(sizes)) {
    for (const format::Parameter* each : plan.entry.parameters()) bytes_.emplace_back(each->size());
    bytes_.resize(bytes_.size() + plan.sizes.size(), std::vector<char>(sizeof(std::int64_t)));
    for (const auto& argument : bytes_) addresses_.push_back(argument.data());
    for (const format::Default* each : items(plan.call().defaults())) {
      if (each->whole() && is_integer(*plan.entry.find(view(each->name())).value().type))
        sizes_.emplace(view(each->name()), each->integer());
    }
    for (const auto& [name, value] : sizes_) set(name, value);
    for (const Candidate& each : plan.candidates) {
      for (const Formulas* list :
           {&each.requirements, &each.grid, &each.block, &each.cluster, &each.shared_memory})
        std::ranges::for_each(*list, [&](const Formula& formula) { require_names(formula); });
    }
  }

  [[nodiscard]] Addresses addresses() const { return addresses_.data(); }

 private:
  static bool is_pointer(const Operand& operand) {
    return operand.type->kind() == format::ValueKind::pointer;
  }

  void set(const std::string& name, std::int64_t value) {
    const size_t free = std::ranges::find(plan_.sizes, name) - plan_.sizes.begin();
    const auto operand = plan_.entry.find(name);
    if (free < plan_.sizes.size()) {
      std::memcpy(bytes_[plan_.entry.parameters().size() + free].data(), &value, sizeof value);
    } else if (operand && (is_integer(*operand->type) || is_pointer(*operand))) {
      if (!fits(value, *operand->type))
        plan_.refuse(concat(value, " does not fit '", describe_parameter(*operand->type), "'"));
      std::memcpy(&bytes_[operand->argument][operand->offset], &value,
                  std::min<size_t>(operand->type->size(), sizeof value));
    } else if (name != multiprocessors_name && name != max_shared_memory_name) {
      std::vector<std::string> valid(plan_.sizes.begin(), plan_.sizes.end());
      for (const format::Parameter* each : plan_.entry.parameters()) {
        if (is_integer(*each)) valid.push_back(each->name()->str());
      }
      plan_.refuse(unknown_name("size", name, "", valid));
    }
  }

  void require_names(const Formula& formula) const {
    for (const format::Name* each : items(formula.expression().names())) {
      const std::string_view name = view(each->text());
      const auto operand = plan_.entry.find(name);
      const bool is_needed =
          operand ? !is_pointer(*operand) : std::ranges::count(plan_.sizes, name) > 0;
      if (is_needed && !sizes_.contains(name)) plan_.refuse(concat("it needs --size ", name, "=N"));
    }
  }

  const CallPlan& plan_;
  Sizes sizes_;
  std::vector<std::vector<char>> bytes_;
  std::vector<const void*> addresses_;
};

std::string describe_extent(const Dim3& size) {
  return concat(size.x, " x ", size.y, " x ", size.z);
}

std::string describe_chosen(const PackageFile& file, const Request& request,
                            const Candidate& chosen) {
  Values values(chosen.values.size(), none);
  for (const format::Chosen* each : items(chosen.call->choose())) {
    if (request.given.at(each->axis()) == none) values[each->axis()] = chosen.values[each->axis()];
  }
  const auto named = named_values(file.index(), request.kernel, values);
  if (named.empty()) return "nothing is left to choose";
  return join(named, " ", [](const auto& each) { return each.first + '=' + each.second; });
}

}  // namespace

std::optional<ExplainedCall> explain_call(const PackageFile& file, Arguments arguments,
                                          const Settings& settings) {
  if (arguments.sizes.empty()) return std::nullopt;
  const Sizes sizes = take_sizes(file, arguments);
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
  const CallPlan plan(file, request, device);
  const SizedArguments sized(plan, sizes);
  Policy policy = Policy::of(settings, request.form);
  policy.dry_run = true;
  const auto [position, config] = plan.decide(sized.addresses(), [&](size_t candidate) {
    const Request own = request_for(file, request, plan.candidates[candidate]);
    return link_request(file, own, machine, policy).first.architecture;
  });
  const Candidate& chosen = plan.candidates[position];

  ExplainedCall explained{request_for(file, request, chosen),
                          {{"chosen", describe_chosen(file, request, chosen)}}};
  auto& rows = explained.rows;
  const std::string reason = plan.reason(position, sized.addresses());
  for (const std::string_view line : split(reason, '\n'))
    rows.push_back({rows.size() == 1 ? "why" : "", std::string(line)});
  rows.push_back(
      {"grid", describe_extent(config.grid) + (is_empty(config.grid) ? ", so no launch" : "")});
  if (!is_empty(config.grid)) {
    rows.push_back({"block", describe_extent(config.block)});
    if (config.cluster.x != 0) rows.push_back({"cluster", describe_extent(config.cluster)});
    rows.push_back({"shared memory", concat(size_t{config.shared_memory}, " bytes")});
  }
  rows.push_back({arguments.devices.empty() ? "device" : "assumed", assumed});
  return explained;
}

}  // namespace kernpack::compiler
