#include "kernel/limits.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

/// The limit is shared by every Kernel of a library, so it is only ever raised.
constinit Mutex shared_memory_mutex;

std::string describe_size(const Dim3& size) { return concat(size.x, 'x', size.y, 'x', size.z); }

[[noreturn]] void refuse_argument(const Instance& instance, const Expected& expected,
                                  size_t position, std::string_view fault) {
  const std::string_view name = expected.names[position];
  throw_error(ErrorCode::invalid_argument,
              concat("argument ", position + 1, name.empty() ? "" : concat(" ('", name, "')"),
                     " of ", instance.description(), fault));
}

}  // namespace

int attribute(const Binding& binding, CUfunction_attribute name) {
  int value = 0;
  check(driver().kernel_get_attribute(&value, name, binding.kernel, binding.device),
        "ask for the kernel's attributes");
  return value;
}

CUfunction function_of(const Binding& binding) {
  const RelaxedCapture relaxed;
  CUfunction function = nullptr;
  check(in_live_context(binding.device,
                        [&] { return driver().kernel_get_function(&function, binding.kernel); }),
        "load the kernel into the context");
  return function;
}

void allow_shared_memory(const Instance& instance, const Binding& binding, size_t bytes,
                         Stream stream) {
  constexpr auto name = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const int wanted = static_cast<int>(std::min<size_t>(bytes, INT32_MAX));
  const auto action = [&] {
    return concat("give ", instance.description(), ' ', bytes, " bytes of dynamic shared memory");
  };
  const bool exposed = bytes > 0 && binding.library->exposed.load(std::memory_order_relaxed);
  if (bytes > binding.shared_memory_allowed.load(std::memory_order_acquire) ||
      (exposed && wanted > attribute(binding, name))) {
    const std::scoped_lock lock(shared_memory_mutex);
    const int allowed = attribute(binding, name);
    if (wanted > allowed)
      check(driver().kernel_set_attribute(name, wanted, binding.kernel, binding.device), action());
    binding.shared_memory_allowed.store(std::max(wanted, allowed), std::memory_order_release);
  }
  if (!exposed) return;
  // A limit that was set on the function in one context overrides the kernel's.
  const StreamContext context(stream);
  CUfunction function = function_of(binding);
  const auto is_enough = [&] {
    int allowed = 0;
    check(driver().function_get_attribute(&allowed, name, function),
          "ask for the kernel's attributes");
    return wanted <= allowed;
  };
  if (is_enough()) return;
  const std::scoped_lock lock(shared_memory_mutex);
  if (!is_enough()) check(driver().function_set_attribute(function, name, wanted), action());
}

void allow_large_clusters(const Binding& binding) {
  if (binding.large_clusters_allowed.load(std::memory_order_acquire)) return;
  check(driver().kernel_set_attribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1,
                                      binding.kernel, binding.device),
        "allow more than 8 blocks in a cluster");
  binding.large_clusters_allowed.store(true, std::memory_order_release);
}

void allow_own_cluster(const Binding& binding) {
  const RelaxedCapture relaxed;
  const int width = attribute(binding, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  if (width > 0 && width * attribute(binding, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT) *
                           attribute(binding, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH) >
                       8) {
    allow_large_clusters(binding);
  }
  binding.own_cluster_allowed.store(true, std::memory_order_release);
}

void refuse_arguments(const Instance& instance, const Expected& expected,
                      std::span<const size_t> sizes) {
  if (sizes.size() != expected.sizes.size()) {
    throw_error(ErrorCode::invalid_argument,
                concat(instance.description(), " takes ", expected.sizes.size(),
                       " arguments, but got ", sizes.size()),
                instance.request().is_call ? concat("They are: ", join(expected.names), '.') : "");
  }
  const size_t wrong = std::ranges::mismatch(sizes, expected.sizes).in1 - sizes.begin();
  refuse_argument(instance, expected, wrong,
                  concat(" must have ", expected.sizes[wrong], " bytes, but has ", sizes[wrong]));
}

void require_kinds(const Instance& instance, const Expected& expected, const char* kinds) {
  for (size_t i = 0; i < expected.kinds.size(); ++i) {
    const char wanted = expected.kinds[i];
    if (wanted == kinds[i] || wanted == number_kind<void*> || kinds[i] == number_kind<void*>)
      continue;
    refuse_argument(instance, expected, i,
                    wanted == number_kind<float>
                        ? " must be a floating-point number, but is an integer"
                        : " must be an integer, but is a floating-point number");
  }
}

void refuse_empty(const char* type) {
  throw_error(ErrorCode::invalid_argument, concat("the ", type, " is empty"));
}

void refuse_launch(const Instance& instance, const Binding& binding, const LaunchConfig& config,
                   CUresult result) {
  std::string cause =
      concat("cannot launch ", instance.description(), " with grid ", describe_size(config.grid),
             " and block ", describe_size(config.block), ": ", describe_result(result));
  std::string remedy;
  int most = 0;
  const double threads = static_cast<double>(config.block.x) * static_cast<double>(config.block.y) *
                         static_cast<double>(config.block.z);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT && config.stream == nullptr) {
    remedy =
        "A null stream is the legacy default stream. To make it the thread's own, define "
        "KERNPACK_PER_THREAD_DEFAULT_STREAM.";
  } else if (driver().kernel_get_attribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                           binding.kernel, binding.device) == CUDA_SUCCESS &&
             threads > most) {
    remedy =
        concat("The launch bound of its code for sm_", binding.recipe.architecture.name(), " is ",
               most, " threads in a block: that of __launch_bounds__, or else what its ",
               "registers and the device allow.");
  }
  throw_error(ErrorCode::driver, cause, remedy);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
