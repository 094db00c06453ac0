#include "cli/requests.hpp"

#include <kernpack/error.hpp>

#include "access.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/outputs.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::compiler {

using namespace detail;

std::pair<std::string, std::string> split_setting(const std::string& text, std::string_view shape) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw UsageError(concat("'", text, "' is not of the form ", shape));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<Machine> machines_of(const PackageFile& file, const Arguments& arguments,
                                 const Settings& settings) {
  std::vector<Machine> machines;
  for (const std::string& device : arguments.devices) {
    try {
      machines.push_back(machine_for(file.toolkit(), Capability::parse(device), settings));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
      throw UsageError(concat("--device takes a capability such as 9.0, not '", device, "'"));
    }
    if (arguments.driver.empty()) continue;
    machines.back().driver = CudaVersion::parse(arguments.driver);
    if (!machines.back().driver) {
      throw UsageError(
          concat("--driver takes a CUDA version such as 12.8, not '", arguments.driver, "'"));
    }
  }
  if (!machines.empty()) return machines;
  try {
    return {machine_of_device(file.toolkit(), current_device(), settings)};
  } catch (const Error& error) {
    throw Error(error.code(), error.cause(), "Without a GPU, name the device, as in --device 9.0.");
  }
}

void add_code(Request& request, const Arguments& arguments) {
  for (const std::string& text : arguments.with) {
    auto [slot, path] = split_setting(text, "SLOT=FILE");
    const size_t colon = path.find(':', path.rfind('.'));
    const std::string file = path.substr(0, colon);
    refuse_overwriting("-o", arguments.output, file);
    const Code code = Code::file(file, colon == std::string::npos ? "" : path.substr(colon + 1));
    if (!request.slots.emplace(slot, Access::state(code)).second)
      throw UsageError(concat("slot '", slot, "' is given twice"));
  }
  request.form = parse_form(arguments.form);
}

Request request_of(const PackageFile& file, const Arguments& arguments) {
  std::vector<AxisValue> values;
  for (const std::string& text : arguments.values) {
    const auto [axis, value] = split_setting(text, "axis=value");
    values.emplace_back(axis, value);
  }
  Request request =
      parse_request(file.index(), find_kernel(file.index(), arguments.kernel), values);
  add_code(request, arguments);
  check_request(file, request);
  return request;
}

std::string describe_values(const PackageFile& file, const Recipe& recipe) {
  return join(named_values(file.index(), recipe.kernel, recipe.values), " ",
              [](const auto& each) { return each.first + '=' + each.second; });
}

}  // namespace kernpack::compiler
