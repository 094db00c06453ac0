// Launching a Kernel, and a Call.
#include "kernel/launch.hpp"

#include <array>

#include "kernel/specialized.hpp"

namespace kernpack {

using namespace detail;

namespace {

bool in_range(const Dim3& size) {
  return static_cast<unsigned long long>(size.x | size.y | size.z) <= INT32_MAX;
}

}  // namespace

Instance& Kernel::instance() const {
  if (!instance_) [[unlikely]]
    refuse_empty("Kernel");
  return *instance_;
}

void Kernel::launch_on(Stream stream, const LaunchConfig& config, const void* const* arguments,
                       const std::size_t* sizes, const char* kinds, std::size_t count) const {
  const Binding& binding = instance().bind(current_device());
  check_arguments(instance(), binding.expected, {arguments, sizes, kinds, count});
  launch_bound(instance(), binding, stream, config, arguments);
}

void Call::launch_on(Stream stream, const ArgumentList& arguments) const {
  if (!instance_) [[unlikely]]
    refuse_empty("Call");
  const CallBinding& call = checked_binding(*instance_, arguments);
  call.plan.check_arrays(arguments.addresses);
  launch_call(*instance_, call, stream, arguments.addresses, arguments.count);
}

void detail::launch_call(Instance& instance, const CallBinding& call, Stream stream,
                         Addresses arguments, size_t count) {
  const Decision decision = decide(instance, call, arguments);
  if (is_empty(decision.config.grid)) return;
  if (call.recorder) [[unlikely]]
    call.recorder->note(arguments, count, stream);
  Instance& chosen = instance.candidate(call, decision.candidate);
  launch_bound(chosen, chosen.bind(call.device), stream, decision.config, arguments);
}

void detail::launch_bound(const Instance& instance, const Binding& binding, Stream stream,
                          const LaunchConfig& config, Addresses arguments) {
  if (!binding.specialized.empty())
    return launch_specialized(instance, binding, stream, config, arguments);
  if (config.shared_memory != 0)
    allow_shared_memory(instance, binding, config.shared_memory, stream);
  const bool has_clusters = binding.recipe.architecture.number >= 90;
  if (has_clusters && !binding.own_cluster_allowed.load(std::memory_order_acquire))
    allow_own_cluster(binding);

  const auto narrow = [](auto value) { return static_cast<unsigned>(value); };
  std::array<CUlaunchAttribute, 3> attributes;
  CUlaunchConfig launch = {narrow(config.grid.x),
                           narrow(config.grid.y),
                           narrow(config.grid.z),
                           narrow(config.block.x),
                           narrow(config.block.y),
                           narrow(config.block.z),
                           narrow(config.shared_memory),
                           stream,
                           attributes.data(),
                           0};
  if (const Dim3& cluster = config.cluster; cluster.x != 0) {
    if (in_range(cluster) && narrow(cluster.x) * narrow(cluster.y) * narrow(cluster.z) > 8) {
      allow_large_clusters(binding);
    }
    attributes[launch.numAttrs].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[launch.numAttrs++].value.clusterDim = {narrow(cluster.x), narrow(cluster.y),
                                                      narrow(cluster.z)};
  }
  if (config.cooperative) {
    attributes[launch.numAttrs].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[launch.numAttrs++].value.cooperative = 1;
  }
  if (config.programmatic && binding.recipe.architecture.number >= 90) {
    attributes[launch.numAttrs].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[launch.numAttrs++].value.programmaticStreamSerializationAllowed = 1;
  }
  const auto call = [&] {
    return driver().launch(&launch, reinterpret_cast<CUfunction>(binding.kernel),
                           const_cast<void**>(arguments), nullptr);
  };
  const bool fits = in_range(config.grid) && in_range(config.block) && in_range(config.cluster);
  const CUresult result = fits ? in_live_context(binding.device, call) : CUDA_ERROR_INVALID_VALUE;
  if (result != CUDA_SUCCESS) refuse_launch(instance, binding, config, result);
  if (!binding.check_after_launch || is_capturing(stream)) return;
  const StreamContext context(stream);
  check_launches(instance, binding, stream);
}

}  // namespace kernpack
