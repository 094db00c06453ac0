// Which code runs on which device. Every rule of that kind comes from the table here.
#include <algorithm>

#include "base/text.hpp"
#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI {
namespace {

struct DeviceRule {
  int number;
  /// The oldest device whose machine code it runs. Tegra parts run only their own.
  int family;
  /// The toolkits that know it.
  detail::CudaVersion first = {12, 0};
  int last_major = 99;
  /// The number that an earlier toolkit gave the same chip.
  int former_number = 0;
};

constexpr DeviceRule device_rules[] = {
    {.number = 50, .family = 50, .last_major = 12},
    {.number = 52, .family = 50, .last_major = 12},
    {.number = 53, .family = 53, .last_major = 12},
    {.number = 60, .family = 60, .last_major = 12},
    {.number = 61, .family = 60, .last_major = 12},
    {.number = 62, .family = 62, .last_major = 12},
    {.number = 70, .family = 70, .last_major = 12},
    {.number = 72, .family = 72, .last_major = 12},
    {.number = 75, .family = 70},
    {.number = 80, .family = 80},
    {.number = 86, .family = 80},
    {.number = 87, .family = 87},
    {.number = 88, .family = 88, .first = {13, 0}},
    {.number = 89, .family = 80},
    {.number = 90, .family = 90},
    {.number = 100, .family = 100, .first = {12, 8}},
    {.number = 101, .family = 101, .first = {12, 8}, .last_major = 12},
    {.number = 103, .family = 100, .first = {12, 9}},
    {.number = 107, .family = 100, .first = {13, 4}},
    {.number = 110, .family = 110, .first = {13, 0}, .former_number = 101},
    {.number = 120, .family = 120, .first = {12, 8}},
    {.number = 121, .family = 120, .first = {12, 9}},
};

/// A device that the table lacks is taken for a member of its major version's family.
DeviceRule rule_for(int number) {
  const auto* const rule = std::ranges::find(device_rules, number, &DeviceRule::number);
  return rule != std::end(device_rules) ? *rule : DeviceRule{number, number / 10 * 10};
}

}  // namespace

bool Architecture::serves(Capability device) const {
  if (kind == Kind::plain) return device.number() >= number;
  return runs_on(device) || rule_for(device.number()).former_number == number;
}

bool Architecture::runs_on(Capability device) const {
  if (kind == Kind::specific) return device.number() == number;
  return rule_for(number).family == rule_for(device.number()).family && device.number() >= number;
}

namespace detail {

bool more_specific(Architecture a, Architecture b) {
  return a.kind != b.kind ? a.kind > b.kind : a.number > b.number;
}

Architecture link_target(Architecture code, Capability device) {
  const bool plain = code.kind == Architecture::Kind::plain;
  return {device.number(), plain ? Architecture::Kind::plain : Architecture::Kind::specific};
}

std::string devices_served(Architecture architecture) {
  const std::string first = architecture.capability().name();
  if (architecture.kind == Architecture::Kind::specific) return first + " alone";
  if (architecture.kind == Architecture::Kind::plain) return first + " and later";
  const std::string family = concat("the ", architecture.number / 10, ".x family");
  return architecture.number % 10 == 0 ? family : concat(family, " from ", first);
}

std::vector<Capability> known_devices(CudaVersion toolkit) {
  std::vector<Capability> devices;
  for (const DeviceRule& rule : device_rules) {
    if (toolkit >= rule.first && toolkit.major <= rule.last_major)
      devices.push_back(Architecture{rule.number}.capability());
  }
  return devices;
}

std::optional<int> other_number_of(int number) {
  for (const DeviceRule& rule : device_rules) {
    if (rule.former_number == number) return rule.number;
    if (rule.number == number && rule.former_number != 0) return rule.former_number;
  }
  return std::nullopt;
}

}  // namespace detail
}  // namespace kernpack::inline KERNPACK_ABI
