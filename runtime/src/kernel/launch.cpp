// Launching a Kernel, and asking the driver about it.
#include <kernpack/kernel.hpp>

#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"
#include "kernel/limits.hpp"

namespace kernpack {

using namespace detail;

namespace {

[[noreturn]] void refuse_arguments(const Instance& instance, const Binding& binding,
                                   std::span<const size_t> sizes) {
  const auto& expected = binding.parameter_sizes;
  if (sizes.size() != expected.size()) {
    throw Error(ErrorCode::invalid_argument,
                concat(instance.description(), " takes ", expected.size(), " arguments, but got ",
                       sizes.size()));
  }
  const size_t wrong = std::ranges::mismatch(sizes, expected).in1 - sizes.begin();
  throw Error(ErrorCode::invalid_argument,
              concat("argument ", wrong + 1, " of ", instance.description(), " must have ",
                     expected[wrong], " bytes, but has ", sizes[wrong]));
}

bool in_range(const Dim3& size) {
  return static_cast<unsigned long long>(size.x | size.y | size.z) <= INT32_MAX;
}

bool is_capturing(Stream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().stream_is_capturing(stream, &status), "ask whether the stream is being captured");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace

void Kernel::launch_on(Stream stream, const LaunchConfig& config, const void* const* arguments,
                       const std::size_t* sizes, std::size_t count) const {
  const Binding& binding = instance_->bind(current_device());
  if (!std::ranges::equal(std::span(sizes, count), binding.parameter_sizes)) {
    refuse_arguments(*instance_, binding, {sizes, count});
  }
  if (config.shared_memory != 0)
    allow_shared_memory(*instance_, binding, config.shared_memory, stream);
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
  if (result != CUDA_SUCCESS) refuse_launch(*instance_, binding, config, result);
  if (binding.check_after_launch && !is_capturing(stream)) check_on(stream);
}

void Kernel::preload() const {
  const Binding& binding = instance_->bind(current_device());
  CUfunction function = function_of(binding);
  const RelaxedCapture relaxed;
  detail::check(driver().function_load(function), "load the kernel into the context");
}

std::string Kernel::link_for(Capability device) const {
  const PackageFile& file = instance_->file();
  const Request& request = instance_->request();
  return link_request(file, request, machine_for(file.toolkit(), device),
                      Policy::from_settings(request.form))
      .second.code;
}

CUkern_st* Kernel::handle() const {
  const Binding& binding = instance_->bind(current_device());
  binding.library->exposed.store(true, std::memory_order_relaxed);
  return binding.kernel;
}

Choice Kernel::choice() const {
  const Binding& binding = instance_->bind(current_device());
  const Recipe& recipe = binding.recipe;
  const auto values = named_values(instance_->index(), recipe.kernel, recipe.values);
  return {.architecture = recipe.architecture,
          .route = binding.library->route(),
          .form = binding.library->form(),
          .values = {values.begin(), values.end()}};
}

Attributes Kernel::attributes() const {
  const Binding& binding = instance_->bind(current_device());
  return {.registers = attribute(binding, CU_FUNC_ATTRIBUTE_NUM_REGS),
          .max_block_size = attribute(binding, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .static_shared_memory = attribute(binding, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          .local_memory = attribute(binding, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          .constant_memory = attribute(binding, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)};
}

int Kernel::occupancy(int block_size, std::size_t shared_memory) const {
  const Binding& binding = instance_->bind(current_device());
  allow_shared_memory(*instance_, binding, shared_memory, nullptr);
  int blocks = 0;
  detail::check(driver().occupancy(&blocks, function_of(binding), block_size, shared_memory),
                "work out the kernel's occupancy");
  return blocks;
}

std::string_view Kernel::name() const {
  return view(at(instance_->index().kernels(), instance_->request().kernel)->name());
}

}  // namespace kernpack
