#include "cli/requests.hpp"

#include <kernpack/error.hpp>

#include "access.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/outputs.hpp"
#include "nvidia/driver.hpp"
#include "pack/coverage.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr size_t most_offered_requests = 100'000;

int present_device() {
  try {
    return current_device();
  } catch (const Error& error) {
    throw Error(error.code(), error.cause(), "Without a GPU, name the device, as in --device 9.0.");
  }
}

}  // namespace

std::pair<std::string, std::string> split_setting(const std::string& text, std::string_view shape) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw UsageError(concat("'", text, "' is not of the form ", shape));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Capability parse_device(const std::string& text) {
  try {
    return Capability::parse(text);
  } catch (const Error&) {
    throw UsageError(concat("--device takes a capability such as 9.0, not '", text, "'"));
  }
}

std::vector<Machine> machines_of(const PackageFile& file, const Arguments& arguments,
                                 const Settings& settings) {
  std::vector<Machine> machines;
  for (const std::string& device : arguments.devices) {
    machines.push_back(machine_for(file.toolkit(), parse_device(device), settings));
    if (arguments.driver.empty()) continue;
    machines.back().driver = CudaVersion::parse(arguments.driver);
    if (!machines.back().driver) {
      throw UsageError(
          concat("--driver takes a CUDA version such as 12.8, not '", arguments.driver, "'"));
    }
  }
  if (!machines.empty()) return machines;
  return {machine_of_device(file.toolkit(), present_device(), settings)};
}

Capability device_of(const Arguments& arguments) {
  return arguments.devices.empty() ? capability_of(present_device())
                                   : parse_device(arguments.devices[0]);
}

Choices choices_of(const format::Index& index, std::uint32_t kernel, const Arguments& arguments) {
  Choices choices;
  for (const std::string& text : arguments.values) {
    const auto [axis, list] = split_setting(text, "axis=value,value");
    for (const std::string_view value : split(list, ',')) {
      const Values one = parse_request(index, kernel, {{axis, value}}).given;
      const auto given = std::ranges::find_if(one, [](std::uint32_t each) { return each != none; });
      choices[given - one.begin()].push_back(*given);
    }
  }
  return choices;
}

void add_code(Request& request, const Arguments& arguments) {
  for (const std::string& text : arguments.with) {
    auto [slot, path] = split_setting(text, "SLOT=FILE");
    const size_t colon = path.find(':', path.rfind('.'));
    const std::string file = path.substr(0, colon);
    refuse_overwriting("-o", arguments.output, file);
    const Code code = Code::file(file, colon == std::string::npos ? "" : path.substr(colon + 1),
                                 {arguments.nvrtc_flags});
    if (!request.slots.emplace(slot, Access::state(code)).second)
      throw UsageError(concat("slot '", slot, "' is given twice"));
  }
  request.form = parse_form(arguments.form);
}

Request request_of(const PackageFile& file, const Arguments& arguments, bool is_call) {
  std::vector<AxisValue> values;
  for (const std::string& text : arguments.values) {
    const auto [axis, value] = split_setting(text, "axis=value");
    values.emplace_back(axis, value);
  }
  Request request =
      parse_request(file.index(), find_kernel(file.index(), arguments.kernel), values);
  request.is_call = is_call;
  add_code(request, arguments);
  check_request(file, request);
  return request;
}

std::vector<Request> offered_requests(const PackageFile& file, Request request,
                                      const Arguments& arguments, const AxisSet& left_open) {
  const format::Index& index = file.index();
  const format::Kernel& table = *index.kernels()->Get(request.kernel);
  Choices choices = choices_of(index, request.kernel, arguments);
  AxisSet rest(table.axes()->begin(), table.axes()->end());
  for (const format::Setting* each : *table.defaults()) rest.erase(each->axis());
  for (const std::uint32_t axis : left_open) rest.erase(axis);
  choices.merge(every_value(axis_sizes(index), rest));
  if (count_combinations(choices) > most_offered_requests)
    throw UsageError(describe_kernel(index, request.kernel) +
                     " has over 100,000 combinations; give more axes a value");
  std::optional<Error> refusal;
  std::vector<Request> requests;
  for_each_combination(choices, request.given, [&](const Values& values) {
    request.given = values;
    try {
      check_request(file, request);
      requests.push_back(request);
    } catch (const Error& error) {
      refusal = error;
    }
  });
  if (refusal && requests.empty() && !arguments.kernel.empty()) throw Error(*refusal);
  return requests;
}

std::string describe_values(const PackageFile& file, const Recipe& recipe) {
  return detail::describe_values(file.index(), recipe.kernel, recipe.values);
}

}  // namespace kernpack::compiler
