// Launching a Kernel.
#include <kernpack/kernel.hpp>

#include <algorithm>
#include <array>
#include <span>

#include "kernel/limits.hpp"

namespace kernpack {

using namespace detail;

namespace {

bool in_range(const Dim3& size) {
  return static_cast<unsigned long long>(size.x | size.y | size.z) <= INT32_MAX;
}

bool is_capturing(Stream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().stream_is_capturing(stream, &status), "ask whether the stream is being captured");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace

Instance& Kernel::instance() const {
  if (!instance_) [[unlikely]]
    refuse_empty_kernel();
  return *instance_;
}

void Kernel::launch_on(Stream stream, const LaunchConfig& config, const void* const* arguments,
                       const std::size_t* sizes, const char* kinds, std::size_t count) const {
  const Binding& binding = instance().bind(current_device());
  if (!std::ranges::equal(std::span(sizes, count), binding.parameter_sizes)) {
    refuse_arguments(instance(), binding, {sizes, count});
  }
  if (kinds != nullptr && binding.number_kinds != kinds) require_kinds(instance(), binding, kinds);
  if (config.shared_memory != 0)
    allow_shared_memory(instance(), binding, config.shared_memory, stream);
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
  if (result != CUDA_SUCCESS) refuse_launch(instance(), binding, config, result);
  if (binding.check_after_launch && !is_capturing(stream)) check_on(stream);
}

}  // namespace kernpack
