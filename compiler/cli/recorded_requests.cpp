#include "cli/recorded_requests.hpp"

#include <algorithm>

#include "base/settings.hpp"
#include "tuning/call_arguments.hpp"
#include "tuning/recording.hpp"
#include "tuning/space.hpp"

namespace kernpack::compiler {

using namespace detail;

std::vector<Needed> recorded_requests(const PackageFile& file, const Arguments& arguments,
                                      const Settings& settings) {
  std::vector<Capability> named(arguments.devices.size());
  std::ranges::transform(arguments.devices, named.begin(), parse_device);
  const auto devices = [&](Capability recorded) {
    return named.empty() ? std::vector{recorded} : named;
  };
  std::vector<Needed> all;
  std::set<std::tuple<std::uint32_t, Values, std::uint32_t, std::optional<Form>, int>> seen;
  const auto add = [&](Request request, Capability device) {
    if (!arguments.form.empty()) request.form = parse_form(arguments.form);
    if (seen.emplace(request.kernel, request.given, request.skipped, request.form, device.number())
            .second)
      all.push_back({std::move(request), device});
  };

  const Recording recording = read_recording(file, arguments.recordings);
  for (const RecordedKernel& each : recording.kernels) {
    const std::vector<Architecture> built = architectures_of(file.index(), each.request.kernel);
    const auto taken = std::ranges::find(built, each.architecture);
    for (const Capability device : devices(each.device)) {
      Request request = each.request;
      if (device == each.device && taken != built.end()) request.skipped = taken - built.begin();
      add(request, device);
    }
  }
  std::map<std::pair<std::string, int>, Space> spaces;
  for (const RecordedCall& call : recording.calls) {
    for (const Capability device : devices(call.device)) {
      const auto [known, is_new] =
          spaces.try_emplace({call.title, device.number()}, file,
                             request_titled(file, call.title, true), typical_limits(device));
      Space& space = known->second;
      if (is_new) space.plan.use_tuning(concat(device.name(), ' ', arguments.model), settings);
      CallArguments given(space.plan);
      given.set_bytes(call.arguments);
      const auto& candidates = space.plan.candidates;
      const Decision decision = space.plan.decide(
          given.addresses().data(), [&](size_t each) { return candidates[each].architecture; });
      add(request_for(file, space.request, candidates[decision.candidate]), device);
    }
  }
  return all;
}

}  // namespace kernpack::compiler
