#include "plan/architectures.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

std::vector<Architecture> resolve_architecture(std::string_view text, const Platform& platform) {
  if (text == "native" && !platform.present_devices)
    throw Error(ErrorCode::invalid_argument,
                "`native` needs a GPU; name the architectures instead");
  std::vector<Architecture> known;
  for (const Capability device : text == "native" ? platform.present_devices() : platform.devices) {
    if (text != "all-major" || device.minor == 0 || known.empty())
      known.push_back({device.number()});
  }
  if (text == "all" || text == "all-major" || text == "native") return known;

  for (const std::string_view suffix : {"-real", "-virtual", "+PTX"}) {
    if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
  }
  const Architecture architecture = Architecture::parse(text);
  const auto is_known = [&](int number) {
    return std::ranges::count(known, number, &Architecture::number) > 0;
  };
  if (is_known(architecture.number)) return {architecture};
  const auto other = other_number_of(architecture.number);
  throw Error(ErrorCode::invalid_argument,
              concat("CUDA ", platform.toolkit.name(), " has no architecture ", architecture.name(),
                     other && is_known(*other)
                         ? concat(". CUDA 13 renamed sm_101 to sm_110: write ", *other)
                         : ". It has " + list_architectures(known)));
}

std::vector<std::string> architecture_items(std::string list) {
  std::ranges::replace_if(list, [](char c) { return c == ';' || c == ','; }, ' ');
  const auto items = split(list, ' ');
  return {items.begin(), items.end()};
}

NativeCode native_code_of(std::string_view text, bool is_newest) {
  if (text == "all" || text == "all-major") return {.ptx = is_newest};
  return {.machine = !text.ends_with("-virtual"),
          .ptx = text != "native" && !text.ends_with("-real")};
}

std::vector<Capability> devices_named(const std::vector<Architecture>& named,
                                      const std::vector<Capability>& known) {
  std::vector<Capability> devices;
  for (const Architecture architecture : named) {
    devices.push_back(architecture.capability());
    if (architecture.kind != Architecture::Kind::family) continue;
    for (const Capability device : known) {
      if (device.number() != architecture.number && architecture.serves(device))
        devices.push_back(device);
    }
  }
  return devices;
}

DeviceLimits typical_limits(Capability device) {
  struct Row {
    int number, multiprocessors, kibibytes;
  };
  // T4, A100, A10, Orin, L4, H100, B200 and so on.
  constexpr Row rows[] = {{50, 24, 48},    {70, 80, 96},   {75, 40, 64},  {80, 108, 163},
                          {86, 72, 99},    {87, 16, 163},  {88, 58, 99},  {90, 132, 227},
                          {100, 148, 227}, {110, 20, 227}, {120, 170, 99}};
  Row found = rows[0];
  for (const Row& row : rows) found = row.number <= device.number() ? row : found;
  return {device, found.multiprocessors, found.kibibytes * std::int64_t{1024}};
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
