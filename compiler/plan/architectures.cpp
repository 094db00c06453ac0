#include "plan/architectures.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "base/text.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::vector<Architecture> native_architectures() {
  try {
    int count = 0;
    check(driver().device_get_count(&count), "count the devices");
    std::vector<Architecture> found;
    found.reserve(count);
    for (int device = 0; device < count; ++device)
      found.push_back({capability_of(device).number()});
    return found;
  } catch (const Error& error) {
    throw Error(
        ErrorCode::invalid_argument,
        concat("`native` needs a GPU; name the architectures instead (", error.cause(), ")"));
  }
}

}  // namespace

std::vector<Architecture> resolve_architecture(std::string_view text, CudaVersion toolkit) {
  if (text == "native") return native_architectures();
  std::vector<Architecture> known;
  for (const Capability device : known_devices(toolkit)) {
    if (text != "all-major" || device.minor == 0 || known.empty())
      known.push_back({device.number()});
  }
  if (text == "all" || text == "all-major") return known;

  for (const std::string_view suffix : {"-real", "-virtual", "+PTX"}) {
    if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
  }
  const Architecture architecture = Architecture::parse(text);
  const bool listed =
      std::ranges::find(known, architecture.number, &Architecture::number) != known.end();
  if (listed || (toolkit > newest_known_toolkit && architecture.number > known.back().number)) {
    return {architecture};
  }
  std::string advice = "It has " + list_architectures(known);
  if (architecture.number == 101) advice = "CUDA 13 renamed sm_101 to sm_110: write 110";
  if (architecture.number == 110) advice = "Before CUDA 13 sm_110 is called sm_101: write 101";
  throw Error(ErrorCode::invalid_argument, concat("CUDA ", toolkit.name(), " has no architecture ",
                                                  architecture.name(), ". ", advice));
}

std::vector<Capability> devices_named(const std::vector<Architecture>& named, CudaVersion toolkit) {
  std::vector<Capability> devices;
  for (const Architecture architecture : named) {
    devices.push_back(architecture.capability());
    if (architecture.kind != Architecture::Kind::family) continue;
    for (const Capability device : known_devices(toolkit)) {
      if (device != devices.back() && architecture.serves(device)) devices.push_back(device);
    }
  }
  return devices;
}

bool matches(Architecture pattern, Architecture built) {
  if (pattern.kind == Architecture::Kind::plain) return built.number >= pattern.number;
  return built.kind >= pattern.kind && pattern.serves(built.capability());
}

bool matches_any(const std::vector<Architecture>& patterns, Architecture built) {
  return patterns.empty() ||
         std::ranges::any_of(patterns, [&](Architecture each) { return matches(each, built); });
}

std::string list_architectures(const std::vector<Architecture>& architectures) {
  return join(architectures, ", ", [](Architecture each) { return each.name(); });
}

}  // namespace kernpack::compiler
