// The C interface, over the C++ one.
#include <kernpack/kernpack.h>

#include <forward_list>
#include <span>
#include <string>

#include <kernpack/kernpack.hpp>

#include "access.hpp"
#include "base/lists.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "kernel/launch.hpp"
#include "kernel/package_state.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are C's names
struct kernpack_package {
  kernpack::Package package;
};

struct kernpack_kernel {
  /// What a kernpack_choice points to.
  struct Chosen {
    kernpack::Choice choice;
    std::string architecture;
    std::vector<kernpack_axis_value> values = {};
  };

  kernpack::Kernel kernel;
  mutable kernpack::detail::Mutex mutex = {};
  mutable std::forward_list<Chosen> chosen = {};
};

struct kernpack_call {
  kernpack::Call call;
};

struct kernpack_prefetch {
  std::shared_future<void> done;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using kernpack::Code;
using kernpack::Error;
using kernpack::ErrorCode;
using namespace kernpack::detail;

thread_local std::string last_error;

/// Of the exception that is being handled.
kernpack_status status_of_failure() {
  try {
    throw;
  } catch (const Error& error) {
    last_error = error.what();
    return static_cast<kernpack_status>(error.code());
  } catch (const std::exception& error) {
    last_error = error.what();
    return KERNPACK_SYSTEM_ERROR;
  }
}

template <class Action>
kernpack_status guarded(const Action& action) {
  try {
    action();
    return KERNPACK_OK;
  } catch (const std::exception&) {
    return status_of_failure();
  }
}

void require(bool is_given, const char* name) {
  if (!is_given) throw_error(ErrorCode::invalid_argument, concat(name, " is null"));
}

template <class T>
T* given(T* pointer, const char* name) {
  require(pointer != nullptr, name);
  return pointer;
}

template <class T>
std::span<const T> list(const T* first, size_t count, const char* name) {
  return {count == 0 ? first : given(first, name), count};
}

const kernpack::Kernel& kernel_of(const kernpack_kernel* kernel) {
  return given(kernel, "kernel")->kernel;
}

template <class T>
T& sized(T* structure, const char* name) {
  if (given(structure, name)->size != sizeof(T))
    throw_error(ErrorCode::invalid_argument, concat(name, "->size is not the size of its type"));
  return *structure;
}

const format::Index& index_of(const kernpack_package* package) {
  return Access::state(given(package, "package")->package)->file().index();
}

const auto& axes_of(const format::Index& index, const char* kernel) {
  return *index.kernels()->Get(find_kernel(index, given(kernel, "kernel")))->axes();
}

Code code_of(const kernpack_slot_code& slot, const kernpack::SourceOptions& options) {
  std::string bytes(static_cast<const char*>(given(slot.bytes, "a slot's code")), slot.size);
  const char* const function = slot.function != nullptr ? slot.function : "";
  switch (slot.kind) {
    case KERNPACK_CODE_SOURCE:
      return Code::source(std::move(bytes), function, options);
    case KERNPACK_CODE_LTOIR:
      return Code::ltoir(std::move(bytes), function);
    case KERNPACK_CODE_PTX:
      return Code::ptx(std::move(bytes), function);
    case KERNPACK_CODE_FATBIN:
      return Code::fatbin(std::move(bytes), function);
  }
  throw_error(ErrorCode::invalid_argument, "a slot's code is of no known kind");
}

std::vector<kernpack::AxisValue> values_of(const kernpack_axis_value* values, size_t count) {
  std::vector<kernpack::AxisValue> request;
  for (const kernpack_axis_value& value : list(values, count, "values"))
    request.emplace_back(given(value.axis, "an axis"), given(value.value, "a value"));
  return request;
}

kernpack::KernelOptions options_of(const kernpack_kernel_options* pointer) {
  if (pointer == nullptr) return {};
  const kernpack_kernel_options& stated = sized(pointer, "options");
  kernpack::KernelOptions options{.instant_start = stated.instant_start != 0};
  if (stated.form != nullptr) options.form = form_named(stated.form);
  kernpack::SourceOptions source;
  for (const char* flag : list(stated.source_flags, stated.source_flag_count, "source_flags"))
    kernpack::detail::add_text(source.flags, given(flag, "a flag"));
  for (const kernpack_header& header : list(stated.headers, stated.header_count, "headers"))
    source.headers.emplace_back(given(header.name, "a header's name"),
                                given(header.text, "a header's text"));
  for (const kernpack_slot_code& slot : list(stated.slots, stated.slot_count, "slots")) {
    if (!options.slots.emplace(given(slot.slot, "a slot"), code_of(slot, source)).second)
      throw_error(ErrorCode::invalid_argument, concat("slot '", slot.slot, "' is given twice"));
  }
  return options;
}

kernpack::Dim3 size_of(const unsigned (&size)[3]) {
  return {size[0], size[1] == 0 ? 1 : size[1], size[2] == 0 ? 1 : size[2]};
}

/// A zero y or z would count as 1, so an empty grid has its zero in x.
void store(const kernpack::Dim3& size, unsigned (&into)[3]) {
  into[0] = is_empty(size) ? 0 : size.x;
  into[1] = size.y;
  into[2] = size.z;
}

kernpack::LaunchConfig config_of(const kernpack_launch_config& config) {
  // Programs that were compiled before `programmatic` was added give the shorter size.
  const bool whole = config.size == sizeof config;
  if (!whole && config.size != offsetof(kernpack_launch_config, programmatic)) {
    throw_error(ErrorCode::invalid_argument, "config->size is not sizeof(kernpack_launch_config)");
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

kernpack_status kernpack_package_name(const kernpack_package* package, const char** name) {
  return guarded([&] { *given(name, "name") = index_of(package).name()->c_str(); });
}

kernpack_status kernpack_package_kernel_name(const kernpack_package* package, size_t position,
                                             const char** name) {
  return guarded([&] {
    const auto& kernels = *index_of(package).kernels();
    *given(name, "name") =
        position < kernels.size() ? kernels.Get(position)->name()->c_str() : nullptr;
  });
}

kernpack_status kernpack_package_axis_name(const kernpack_package* package, const char* kernel,
                                           size_t position, const char** name) {
  return guarded([&] {
    const format::Index& index = index_of(package);
    const auto& axes = axes_of(index, kernel);
    *given(name, "name") =
        position < axes.size() ? at(index.axes(), axes.Get(position))->name()->c_str() : nullptr;
  });
}

kernpack_status kernpack_package_axis_value(const kernpack_package* package, const char* kernel,
                                            const char* axis, size_t position, const char** value) {
  return guarded([&] {
    const format::Index& index = index_of(package);
    const std::uint32_t found =
        find_axis(index, find_kernel(index, given(kernel, "kernel")), given(axis, "axis"));
    const auto& values = *index.axes()->Get(found)->values();
    *given(value, "value") = position < values.size() ? values.Get(position)->c_str() : nullptr;
  });
}

kernpack_status kernpack_package_kernel(const kernpack_package* package, const char* name,
                                        const kernpack_axis_value* values, size_t value_count,
                                        const kernpack_slot_code* slots, size_t slot_count,
                                        kernpack_kernel** kernel) {
  const kernpack_kernel_options options{
      .size = sizeof options, .slots = slots, .slot_count = slot_count};
  return kernpack_package_kernel_with(package, name, values, value_count, &options, kernel);
}

kernpack_status kernpack_package_kernel_with(const kernpack_package* package, const char* name,
                                             const kernpack_axis_value* values, size_t value_count,
                                             const kernpack_kernel_options* options,
                                             kernpack_kernel** kernel) {
  return guarded([&] {
    kernpack_kernel*& result = *given(kernel, "kernel");
    result = new kernpack_kernel{given(package, "package")
                                     ->package.kernel(given(name, "name"),
                                                      values_of(values, value_count),
                                                      options_of(options))};
  });
}

void kernpack_kernel_release(kernpack_kernel* kernel) { delete kernel; }

kernpack_status kernpack_package_call(const kernpack_package* package, const char* name,
                                      const kernpack_axis_value* values, size_t value_count,
                                      const kernpack_kernel_options* options,
                                      kernpack_call** call) {
  return guarded([&] {
    kernpack_call*& result = *given(call, "call");
    result =
        new kernpack_call{given(package, "package")
                              ->package.call(given(name, "name"), values_of(values, value_count),
                                             options_of(options))};
  });
}

void kernpack_call_release(kernpack_call* call) { delete call; }

kernpack_status kernpack_call_launch(const kernpack_call* call, void* stream,
                                     const void* const* arguments, const size_t* sizes,
                                     size_t count) {
  return guarded([&] {
    given(call, "call")
        ->call.launch_raw(static_cast<kernpack::Stream>(stream),
                          list(arguments, count, "arguments").data(),
                          list(sizes, count, "sizes").data(), count);
  });
}

kernpack_status kernpack_call_choice(const kernpack_call* call, const void* const* arguments,
                                     const size_t* sizes, size_t count, kernpack_kernel** kernel,
                                     kernpack_launch_config* config) {
  return guarded([&] {
    kernpack_kernel*& result = *given(kernel, "kernel");
    kernpack_launch_config& shape = sized(config, "config");
    const auto& instance = Access::instance(given(call, "call")->call);
    const CallBinding& binding =
        checked_binding(*instance, {list(arguments, count, "arguments").data(),
                                    list(sizes, count, "sizes").data(), nullptr, count});
    const auto [chosen, decided] = decide(*instance, binding, arguments);
    result = new kernpack_kernel{Access::kernel({instance, &instance->candidate(binding, chosen)})};
    shape = {.size = sizeof shape,
             .cooperative = decided.cooperative,
             .shared_memory = decided.shared_memory,
             .programmatic = decided.programmatic};
    store(decided.grid, shape.grid);
    store(decided.block, shape.block);
    store(decided.cluster, shape.cluster);
  });
}

kernpack_status kernpack_package_check(const kernpack_package* package, void* stream) {
  return guarded(
      [&] { given(package, "package")->package.check(static_cast<kernpack::Stream>(stream)); });
}

kernpack_status kernpack_kernel_constant(const kernpack_kernel* kernel, const char* name,
                                         const char* device, long long* value) {
  return guarded([&] {
    *given(value, "value") =
        device == nullptr
            ? kernel_of(kernel).constant(given(name, "name"))
            : kernel_of(kernel).constant(given(name, "name"), kernpack::Capability::parse(device));
  });
}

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

kernpack_status kernpack_kernel_choice(const kernpack_kernel* kernel, kernpack_choice* choice) {
  return guarded([&] {
    kernpack_choice& result = sized(choice, "choice");
    kernpack::Choice made = kernel_of(kernel).choice();
    const std::scoped_lock lock(kernel->mutex);
    // The architecture settles the values.
    auto kept = std::ranges::find(kernel->chosen, made.architecture.name(),
                                  &kernpack_kernel::Chosen::architecture);
    const kernpack::Route route = made.route;
    const kernpack::Form form = made.form;
    if (kept == kernel->chosen.end()) {
      kernel->chosen.push_front({.architecture = made.architecture.name()});
      kept = kernel->chosen.begin();
      kept->choice = std::move(made);
      for (const auto& [axis, value] : kept->choice.values)
        kept->values.push_back({axis.c_str(), value.c_str()});
    }
    // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the names are string literals
    result = {sizeof result,        kept->architecture.c_str(), name_of(route).data(),
              name_of(form).data(), kept->values.data(),        kept->values.size()};
    // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  });
}

kernpack_status kernpack_kernel_attributes(const kernpack_kernel* kernel,
                                           kernpack_attributes* attributes) {
  return guarded([&] {
    kernpack_attributes& result = sized(attributes, "attributes");
    const kernpack::Attributes found = kernel_of(kernel).attributes();
    result = {sizeof result,
              found.registers,
              found.max_block_size,
              found.static_shared_memory,
              found.local_memory,
              found.constant_memory,
              0};
  });
}

kernpack_status kernpack_kernel_occupancy(const kernpack_kernel* kernel, int block_size,
                                          size_t shared_memory, int* blocks) {
  return guarded(
      [&] { *given(blocks, "blocks") = kernel_of(kernel).occupancy(block_size, shared_memory); });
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

kernpack_status kernpack_prefetch_start(kernpack_kernel* const* kernels, size_t count,
                                        kernpack_prefetch** prefetch) {
  return guarded([&] {
    std::vector<kernpack::Kernel> all;
    for (const kernpack_kernel* kernel : list(kernels, count, "kernels"))
      all.push_back(kernel_of(kernel));
    std::future<void> done = kernpack::prefetch(all);
    if (prefetch != nullptr) *prefetch = new kernpack_prefetch{std::move(done)};
  });
}

kernpack_status kernpack_prefetch_wait(const kernpack_prefetch* prefetch) {
  return guarded([&] { given(prefetch, "prefetch")->done.get(); });
}

void kernpack_prefetch_release(kernpack_prefetch* prefetch) { delete prefetch; }
