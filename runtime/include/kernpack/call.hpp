// A kernel that launches itself, as the `call` in its manifest says.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <kernpack/kernel.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {
namespace detail {

/// `kinds` is null, or has a `number_kind` for each.
struct ArgumentList {
  const void* const* addresses;
  const std::size_t* sizes;
  const char* kinds;
  std::size_t count;
};

template <class... Values, class Use>
decltype(auto) with_arguments(const Use& use, const Values&... values) {
  const void* const addresses[] = {static_cast<const void*>(std::addressof(values))..., nullptr};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the size of a pointer argument is what is meant
  static constexpr std::size_t sizes[] = {sizeof(Values)..., 0};
  static constexpr char kinds[] = {number_kind<Values>..., 0};
  return use(ArgumentList{addresses, sizes, kinds, sizeof...(Values)});
}

}  // namespace detail

/// What a call would launch.
struct KERNPACK_DETAIL_STRING_LAYOUT CallChoice {
  Kernel kernel = {};
  /// Its stream is null. With a zero in its grid, the call launches nothing.
  LaunchConfig config = {};
  /// Why this variant, in words for people.
  std::string reason = {};
};

/// A cheap, copyable, thread-safe value that acts on the calling thread's device. Its arguments are
/// the kernel's, and then a `long long` for each size that the launch depends on and that is no
/// parameter. They are checked as by Kernel::launch.
class Call {
 public:
  /// An empty one, to be assigned later. Any other use of it is an error.
  Call() = default;
  explicit operator bool() const { return instance_ != nullptr; }

  template <class... Arguments>
  KERNPACK_DETAIL_TAKES_STREAM void operator()(Stream stream, const Arguments&... arguments) const {
    Stream meant = detail::meant(stream);
    detail::with_arguments<std::decay_t<const Arguments>...>(
        [&](const detail::ArgumentList& list) { launch_on(meant, list); }, arguments...);
  }

  /// From `count` addresses of arguments and their sizes.
  KERNPACK_DETAIL_TAKES_STREAM void launch_raw(Stream stream, const void* const* arguments,
                                               const std::size_t* sizes, std::size_t count) const {
    launch_on(detail::meant(stream), {arguments, sizes, nullptr, count});
  }

  /// Launches nothing. It links the kernel only if several architectures serve the device.
  template <class... Arguments>
  [[nodiscard]] CallChoice choice(const Arguments&... arguments) const {
    return detail::with_arguments<std::decay_t<const Arguments>...>(
        [&](const detail::ArgumentList& list) { return choice_for(list); }, arguments...);
  }

  [[nodiscard]] CallChoice choice_raw(const void* const* arguments, const std::size_t* sizes,
                                      std::size_t count) const {
    return choice_for({arguments, sizes, nullptr, count});
  }

 private:
  friend struct detail::Access;
  explicit Call(std::shared_ptr<detail::Instance> instance) : instance_(std::move(instance)) {}

  void launch_on(Stream stream, const detail::ArgumentList& arguments) const;
  [[nodiscard]] CallChoice choice_for(const detail::ArgumentList& arguments) const;

  std::shared_ptr<detail::Instance> instance_;
};

}  // namespace KERNPACK_ABI
}  // namespace kernpack
