// Names what release 0.2 added to the C++ interface, as C++17. It only has to compile and link.
#define KERNPACK_PER_THREAD_DEFAULT_STREAM
#include <kernpack/call.hpp>
#include <kernpack/settings.hpp>

#include <everything/kernels.hpp>

using namespace kernpack;

static_assert(static_cast<int>(Form::native) == 3);
static_assert(KERNPACK_VERSION_MAJOR > 0 || KERNPACK_VERSION_MINOR >= 2);

std::size_t use_release2(Stream stream, int* out) {
  configure(Settings{"cache", 1U << 20U, false, "none", true, Form::native, "dump", log_off,
                     "site.tuning", "record", 1U << 20U});
  const Code code = Code::file("mine.cu", "one, two", SourceOptions{{"-DA=1"}, {{"a.h", "text"}}});
  KernelOptions options;
  options.slots.emplace("steps", code);
  Kernel kernel;
  kernel = release2::package().kernel("apply", {}, options);

  LaunchConfig config;
  config.programmatic = true;
  config.shared_memory = 16;
  config.shared_memory += 2;
  config.shared_memory -= 2;
  config.shared_memory *= 2;
  config.shared_memory /= 2;
  config.shared_memory %= 64;
  config.shared_memory &= 63;
  config.shared_memory |= 1;
  config.shared_memory ^= 1;
  config.shared_memory <<= 1;
  config.shared_memory >>= 1;
  std::size_t& bytes = config.shared_memory;
  const std::size_t* const address = &config.shared_memory;
  bytes = std::size_t{config.shared_memory} + *address;
  kernel.launch(config, out);

  const Call call = release2::package().call("pick", {}, KernelOptions{});
  const stored::Choices choices{};
  release2::call::pick(stream, choices, out);
  release2::package().check(stream);
  const CallChoice made{kernel, config, "reason"};
  return call.choice(choices, out, 1).reason.size() + made.reason.size();
}
