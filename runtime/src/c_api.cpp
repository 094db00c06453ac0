// The C interface, over the C++ one.
#include <kernpack/kernpack.h>

#include <span>
#include <string>

#include <kernpack/kernpack.hpp>

#include "base/settings.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are C's names
struct kernpack_package {
  kernpack::Package package;
};

struct kernpack_kernel {
  kernpack::Kernel kernel;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using kernpack::Code;
using kernpack::Error;
using kernpack::ErrorCode;

thread_local std::string last_error;

template <class Action>
kernpack_status guarded(const Action& action) {
  try {
    action();
    return KERNPACK_OK;
  } catch (const Error& error) {
    last_error = error.what();
    return static_cast<kernpack_status>(error.code());
  } catch (const std::exception& error) {
    last_error = error.what();
    return KERNPACK_SYSTEM_ERROR;
  }
}

template <class T>
T* given(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorCode::invalid_argument, std::string(name) + " is null");
  return pointer;
}

template <class T>
std::span<const T> list(const T* first, size_t count, const char* name) {
  return {count == 0 ? first : given(first, name), count};
}

const kernpack::Kernel& kernel_of(const kernpack_kernel* kernel) {
  return given(kernel, "kernel")->kernel;
}

Code code_of(const kernpack_slot_code& slot) {
  std::string bytes(static_cast<const char*>(given(slot.bytes, "a slot's code")), slot.size);
  const char* const function = slot.function != nullptr ? slot.function : "";
  switch (slot.kind) {
    case KERNPACK_CODE_SOURCE:
      return Code::source(std::move(bytes), function);
    case KERNPACK_CODE_LTOIR:
      return Code::ltoir(std::move(bytes), function);
    case KERNPACK_CODE_PTX:
      return Code::ptx(std::move(bytes), function);
    case KERNPACK_CODE_FATBIN:
      return Code::fatbin(std::move(bytes), function);
  }
  throw Error(ErrorCode::invalid_argument, "a slot's code is of no known kind");
}

kernpack::Dim3 size_of(const unsigned (&size)[3]) {
  return {size[0], size[1] == 0 ? 1 : size[1], size[2] == 0 ? 1 : size[2]};
}

kernpack::LaunchConfig config_of(const kernpack_launch_config& config) {
  // Programs that were compiled before `programmatic` was added give the shorter size.
  const bool whole = config.size == sizeof config;
  if (!whole && config.size != offsetof(kernpack_launch_config, programmatic)) {
    throw Error(ErrorCode::invalid_argument, "config->size is not sizeof(kernpack_launch_config)");
  }
  return {.grid = size_of(config.grid),
          .block = size_of(config.block),
          .shared_memory = config.shared_memory,
          .stream = static_cast<kernpack::Stream>(config.stream),
          .cluster = size_of(config.cluster),
          .cooperative = config.cooperative != 0,
          .programmatic = whole && config.programmatic != 0};
}

}  // namespace

const char* kernpack_last_error() { return last_error.c_str(); }

kernpack_status kernpack_configure(const char* name, const char* value) {
  return guarded([&] {
    kernpack::detail::configure_by_name(given(name, "name"), value != nullptr ? value : "");
  });
}

kernpack_status kernpack_set_log_callback(kernpack_log_callback callback, void* data) {
  return guarded([&] {
    if (callback == nullptr) return kernpack::set_log_callback({});
    kernpack::set_log_callback([=](kernpack::LogLevel level, std::string_view message) {
      callback(static_cast<kernpack_log_level>(level), std::string(message).c_str(), data);
    });
  });
}

kernpack_status kernpack_package_open(const char* path, kernpack_package** package) {
  return guarded([&] {
    kernpack_package*& result = *given(package, "package");
    result = new kernpack_package{kernpack::Package::open(given(path, "path"))};
  });
}

kernpack_status kernpack_package_from_memory(const void* bytes, size_t size,
                                             kernpack_package** package) {
  return guarded([&] {
    kernpack_package*& result = *given(package, "package");
    result = new kernpack_package{kernpack::Package::from_memory(given(bytes, "bytes"), size)};
  });
}

void kernpack_package_release(kernpack_package* package) { delete package; }

kernpack_status kernpack_package_kernel(const kernpack_package* package, const char* name,
                                        const kernpack_axis_value* values, size_t value_count,
                                        const kernpack_slot_code* slots, size_t slot_count,
                                        kernpack_kernel** kernel) {
  return guarded([&] {
    kernpack_kernel*& result = *given(kernel, "kernel");
    std::vector<kernpack::AxisValue> request;
    for (const kernpack_axis_value& value : list(values, value_count, "values")) {
      request.emplace_back(given(value.axis, "an axis"), given(value.value, "a value"));
    }
    kernpack::KernelOptions options;
    for (const kernpack_slot_code& slot : list(slots, slot_count, "slots")) {
      if (!options.slots.emplace(given(slot.slot, "a slot"), code_of(slot)).second) {
        throw Error(ErrorCode::invalid_argument,
                    std::string("slot '") + slot.slot + "' is given twice");
      }
    }
    result = new kernpack_kernel{
        given(package, "package")->package.kernel(given(name, "name"), request, options)};
  });
}

void kernpack_kernel_release(kernpack_kernel* kernel) { delete kernel; }

kernpack_status kernpack_kernel_launch(const kernpack_kernel* kernel,
                                       const kernpack_launch_config* config,
                                       const void* const* arguments, const size_t* sizes,
                                       size_t count) {
  return guarded([&] {
    kernel_of(kernel).launch_raw(config_of(*given(config, "config")),
                                 list(arguments, count, "arguments").data(),
                                 list(sizes, count, "sizes").data(), count);
  });
}

kernpack_status kernpack_kernel_preload(const kernpack_kernel* kernel) {
  return guarded([&] { kernel_of(kernel).preload(); });
}

kernpack_status kernpack_kernel_check(const kernpack_kernel* kernel, void* stream) {
  return guarded([&] { kernel_of(kernel).check(static_cast<kernpack::Stream>(stream)); });
}

kernpack_status kernpack_kernel_handle(const kernpack_kernel* kernel, void** handle) {
  return guarded([&] { *given(handle, "handle") = kernel_of(kernel).handle(); });
}

kernpack_status kernpack_kernel_read_global(const kernpack_kernel* kernel, const char* name,
                                            void* to, size_t size, void* stream) {
  return guarded([&] {
    kernel_of(kernel).read_global(given(name, "name"), given(to, "to"), size,
                                  static_cast<kernpack::Stream>(stream));
  });
}

kernpack_status kernpack_kernel_write_global(const kernpack_kernel* kernel, const char* name,
                                             const void* from, size_t size, void* stream) {
  return guarded([&] {
    kernel_of(kernel).write_global(given(name, "name"), given(from, "from"), size,
                                   static_cast<kernpack::Stream>(stream));
  });
}
