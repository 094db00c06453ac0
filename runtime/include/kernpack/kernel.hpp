// One combination of a kernel's axes, ready to launch.
#pragma once

#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <kernpack/architecture.hpp>
#include <kernpack/launch.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {
namespace detail {
class Instance;
struct Access;

/// Tells integers and floating-point numbers from each other, and from all else.
template <class T>
inline constexpr char number_kind = std::is_floating_point_v<T>                  ? 'f'
                                    : std::is_integral_v<T> || std::is_enum_v<T> ? 'i'
                                                                                 : '-';

/// Whether an argument has a parameter's type, but for a `const` that a pointer's target gains.
template <class Argument, class Parameter>
inline constexpr bool is_exactly = std::is_same_v<Argument, Parameter>;
template <class Target>
inline constexpr bool is_exactly<Target*, const Target*> = true;
}  // namespace detail

/// How a kernel's machine code was obtained. The native form's is `prelinked`, or if it was PTX,
/// comes from the `driver`.
enum class Route { prelinked, cache, lto, nvjitlink, driver };

/// As "prelinked".
[[nodiscard]] std::string_view name_of(Route route);

/// What was chosen for one device.
struct KERNPACK_DETAIL_CONTAINER_LAYOUT Choice {
  Architecture architecture = {};
  Route route = Route::prelinked;
  /// The form that the machine code was made from.
  Form form = Form::lto;
  /// Every axis, those that took a default included.
  std::map<std::string, std::string> values = {};
};

/// What the driver reports of a loaded kernel. Sizes are in bytes.
struct Attributes {
  int registers = 0;
  int max_block_size = 0;
  int static_shared_memory = 0;
  int local_memory = 0;
  int constant_memory = 0;
};

template <class T>
class Global;

/// A cheap, copyable, thread-safe value. It works on any device of the process: each call acts on
/// the calling thread's device, and the first one there links and loads the code.
class Kernel {
 public:
  /// An empty one, to be assigned later. Any other use of it is an error.
  Kernel() = default;
  explicit operator bool() const { return instance_ != nullptr; }

  /// Launches, after checking the number and sizes of the arguments, and that no integer stands for
  /// a floating-point number or the reverse.
  template <class... Arguments>
  KERNPACK_DETAIL_TAKES_STREAM void launch(const LaunchConfig& config,
                                           const Arguments&... arguments) const {
    static constexpr char kinds[] = {detail::number_kind<std::decay_t<Arguments>>..., 0};
    launch_values<std::decay_t<const Arguments>...>(config, kinds, arguments...);
  }

  /// From `count` addresses of arguments and their sizes, which are all that is checked.
  KERNPACK_DETAIL_TAKES_STREAM void launch_raw(const LaunchConfig& config,
                                               const void* const* arguments,
                                               const std::size_t* sizes, std::size_t count) const {
    launch_on(detail::meant(config.stream), config, arguments, sizes, nullptr, count);
  }

  /// Links now, and forces the code into the calling thread's context, so that no later launch
  /// waits for other kernels to end.
  void preload() const;

  /// Waits for the stream, and throws the first DeviceError raised since the last check.
  KERNPACK_DETAIL_TAKES_STREAM void check(Stream stream = nullptr) const {
    check_on(detail::meant(stream));
  }

  /// A device variable listed under `globals`, by the name that the manifest gives it.
  template <class T>
  [[nodiscard]] Global<T> global(std::string name) const {
    return Global<T>(*this, std::move(name));
  }
  /// Copies the first `size` bytes of a global, in order with the stream, and waits for the copy.
  /// It is the variable of the stream's context.
  KERNPACK_DETAIL_TAKES_STREAM void read_global(std::string_view name, void* to, std::size_t size,
                                                Stream stream) const {
    read_on(detail::meant(stream), name, to, size);
  }
  KERNPACK_DETAIL_TAKES_STREAM void write_global(std::string_view name, const void* from,
                                                 std::size_t size, Stream stream) const {
    write_on(detail::meant(stream), name, from, size);
  }
  /// A global's device address in the calling thread's context, and its size.
  [[nodiscard]] std::pair<void*, std::size_t> locate_global(std::string_view name) const;

  /// One of the manifest's `constants`. Nothing is linked or waited for. If it differs between the
  /// package's architectures, it is that of the calling thread's device.
  [[nodiscard]] long long constant(std::string_view name) const;
  /// The same for a device that need not be present.
  [[nodiscard]] long long constant(std::string_view name, Capability device) const;

  /// Links for a device that need not be present, as a launch there would, and gives the machine
  /// code. For a device newer than nvJitLink it gives PTX. Makes no call to the driver.
  [[nodiscard]] std::string link_for(Capability device) const;

  /// The `CUkernel`, which is also a `cudaKernel_t`. Valid while this Kernel lives. As with nvcc,
  /// its `ptxVersion` is the architecture that it was compiled for, and not the device's.
  [[nodiscard]] CUkern_st* handle() const;
  [[nodiscard]] Choice choice() const;
  [[nodiscard]] Attributes attributes() const;
  /// How many blocks fit on one multiprocessor at once.
  [[nodiscard]] int occupancy(int block_size, std::size_t shared_memory = 0) const;
  [[nodiscard]] std::string_view name() const;

 protected:
  /// `kinds` is null if the compiler has checked them.
  template <class... Values>
  KERNPACK_DETAIL_TAKES_STREAM void launch_values(const LaunchConfig& config, const char* kinds,
                                                  const Values&... values) const {
    const void* const addresses[] = {static_cast<const void*>(std::addressof(values))..., nullptr};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the size of a pointer argument is what is meant
    static constexpr std::size_t sizes[] = {sizeof(Values)..., 0};
    launch_on(detail::meant(config.stream), config, addresses, sizes, kinds, sizeof...(Values));
  }

 private:
  friend struct detail::Access;
  explicit Kernel(std::shared_ptr<detail::Instance> instance) : instance_(std::move(instance)) {}

  void launch_on(Stream stream, const LaunchConfig& config, const void* const* arguments,
                 const std::size_t* sizes, const char* kinds, std::size_t count) const;
  /// Throws if it is empty.
  [[nodiscard]] detail::Instance& instance() const;
  void check_on(Stream stream) const;
  void read_on(Stream stream, std::string_view name, void* to, std::size_t size) const;
  void write_on(Stream stream, std::string_view name, const void* from, std::size_t size) const;

  std::shared_ptr<detail::Instance> instance_;
};

/// A kernel whose parameter types the compiler knows. Generated headers return these.
template <class Signature>
class TypedKernel;

template <class... Parameters>
class TypedKernel<void(Parameters...)> : public Kernel {
 public:
  TypedKernel() = default;
  explicit TypedKernel(Kernel kernel) : Kernel(std::move(kernel)) {}

  /// Converts each argument to its parameter's type, as `<<<>>>` does.
  KERNPACK_DETAIL_TAKES_STREAM void launch(const LaunchConfig& config,
                                           const Parameters&... arguments) const {
    launch_values<Parameters...>(config, nullptr, arguments...);
  }

  /// Converts nothing: an argument of another type is a compile error. A pointer may gain `const`.
  template <class... Arguments>
  KERNPACK_DETAIL_TAKES_STREAM void launch_exact(const LaunchConfig& config,
                                                 const Arguments&... arguments) const {
    static_assert(sizeof...(Arguments) == sizeof...(Parameters),
                  "launch_exact: the kernel has another number of parameters");
    if constexpr (sizeof...(Arguments) == sizeof...(Parameters)) {
      (require_exactly<Arguments, Parameters>(), ...);
      launch(config, arguments...);
    }
  }

 private:
  template <class Argument, class Parameter>
  static void require_exactly() {
    static_assert(detail::is_exactly<Argument, Parameter>,
                  "launch_exact: an Argument does not have its Parameter's type");
  }
};

/// A device variable of type T, which must have the variable's size.
template <class T>
class Global {
  static_assert(std::is_trivially_copyable_v<T>, "a global is copied byte by byte");

 public:
  Global(Kernel kernel, std::string name) : kernel_(std::move(kernel)), name_(std::move(name)) {}

  /// Waits for the work on the stream, and reads.
  [[nodiscard]] KERNPACK_DETAIL_TAKES_STREAM T read(Stream stream = nullptr) const {
    T value{};
    kernel_.read_global(name_, &value, checked_size(), stream);
    return value;
  }

  KERNPACK_DETAIL_TAKES_STREAM void write(const T& value, Stream stream = nullptr) const {
    kernel_.write_global(name_, &value, checked_size(), stream);
  }

  /// Its device address in the calling thread's context.
  [[nodiscard]] T* address() const { return static_cast<T*>(kernel_.locate_global(name_).first); }

 private:
  [[nodiscard]] std::size_t checked_size() const;

  Kernel kernel_;
  std::string name_;
};

namespace detail {
void require_global_size(const Kernel& kernel, std::string_view name, std::size_t size);
}

template <class T>
std::size_t Global<T>::checked_size() const {
  detail::require_global_size(kernel_, name_, sizeof(T));
  return sizeof(T);
}

/// Links the kernels for the calling thread's device on background threads. The future is ready
/// when all are done, and holds the first error. Dropping it does not wait.
std::future<void> prefetch(const std::vector<Kernel>& kernels);

}  // namespace KERNPACK_ABI
}  // namespace kernpack
