// Reads requests and devices from the command line.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/commands.hpp"
#include "link/machine.hpp"
#include "package/recipe.hpp"
#include "plan/requests.hpp"

namespace kernpack::compiler {

/// Splits at the first `=`. `shape` is the form that a mistake is told to take.
std::pair<std::string, std::string> split_setting(const std::string& text, std::string_view shape);

Capability parse_device(const std::string& text);

/// One for each --device, or else the present device.
std::vector<detail::Machine> machines_of(const detail::PackageFile& file,
                                         const Arguments& arguments, const Settings& settings);

/// That of --device, or else of the present device.
Capability device_of(const Arguments& arguments);

/// The values that arguments of the form axis=value,value name.
Choices choices_of(const detail::format::Index& index, std::uint32_t kernel,
                   const Arguments& arguments);

/// Adds what --with and --form say.
void add_code(detail::Request& request, const Arguments& arguments);

/// The one request that the arguments name, checked.
detail::Request request_of(const detail::PackageFile& file, const Arguments& arguments,
                           bool is_call = false);

/// Those like `request` that are offered. An axis without a value or a default takes each of its
/// values, unless it is left open.
std::vector<detail::Request> offered_requests(const detail::PackageFile& file,
                                              detail::Request request, const Arguments& arguments,
                                              const detail::AxisSet& left_open);

/// As "type=f32 block=128", which is how the command line takes them.
std::string describe_values(const detail::PackageFile& file, const detail::Recipe& recipe);

}  // namespace kernpack::compiler
