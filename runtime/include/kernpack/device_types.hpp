// How a generated header compares the host's types with those that its kernels were compiled with.
// Programs name nothing from here.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>

#include <kernpack/kernel.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// A static_assert would also stop files that include the header and never use that kernel. Without
// the attribute the program fails to link.
#if __has_attribute(error)
#define KERNPACK_DETAIL_ERROR_IF_CALLED(message) __attribute__((error(message)))
#else
#define KERNPACK_DETAIL_ERROR_IF_CALLED(message)
#endif

namespace kernpack {
inline namespace KERNPACK_ABI {
namespace detail {

/// Clang refuses a fold expression over more than 256 values.
constexpr int count_true(std::initializer_list<bool> values) {
  int count = 0;
  for (const bool value : values) count += value ? 1 : 0;
  return count;
}

template <class Host, class = void>
struct IsComplete : std::false_type {};
template <class Host>
struct IsComplete<Host, std::enable_if_t<std::is_object_v<Host>, decltype(void(sizeof(Host)))>>
    : std::true_type {};

/// `Device` is one of the types below, or a generated one. What the host leaves opaque fits it.
template <class Device, class Host>
constexpr bool fits() {
  if constexpr (IsComplete<Host>::value) {
    return Device::template fits<std::remove_cv_t<Host>>();
  } else {
    return true;
  }
}

/// A size of zero is one that is not known.
template <class Host, std::size_t Size>
constexpr bool has_size() {
  return Size == 0 || sizeof(Host) == Size;  // NOLINT(bugprone-sizeof-expression): any type
}

struct Unknown {
  template <class Host>
  static constexpr bool fits() {
    return true;
  }
};

/// Host code often stands in for a type with a struct of its size, and the reverse.
template <bool Floating, std::size_t Size>
struct Number {
  template <class Host>
  static constexpr bool fits() {
    const bool other_kind = Floating ? std::is_integral_v<Host> : std::is_floating_point_v<Host>;
    return has_size<Host, Size>() && !other_kind;
  }
};

/// Plain `char` is signed on x86-64, and unsigned on aarch64.
template <bool Signed>
struct Char {
  template <class Host>
  static constexpr bool fits() {
    return Number<false, 1>::fits<Host>() &&
           (!std::is_same_v<Host, char> || std::is_signed_v<Host> == Signed);
  }
};

/// One of the two 16-bit floating-point types, known by the other.
template <class Other>
struct Narrow {
  template <class Host>
  static constexpr bool fits() {
    return has_size<Host, 2>() && !std::is_same_v<Host, Other>;
  }
};

template <class Target>
struct Pointer {
  template <class Host>
  static constexpr bool fits() {
    if constexpr (std::is_pointer_v<Host>) {
      return detail::fits<Target, std::remove_pointer_t<Host>>();
    } else {
      return has_size<Host, sizeof(void*)>();
    }
  }
};

template <class Element, std::size_t Length>
struct Array {
  template <class Host>
  static constexpr bool fits() {
    return !std::is_array_v<Host> || ((Length == 0 || std::extent_v<Host> == Length) &&
                                      detail::fits<Element, std::remove_extent_t<Host>>());
  }
};

template <class... Device>
struct Parameters {
  template <class... Host>
  static constexpr bool take() {
    if constexpr (sizeof...(Host) == sizeof...(Device)) {
      return count_true({!detail::fits<Device, Host>()...}) == 0;
    } else {
      return false;
    }
  }
};

/// The `Parameters` of a kernel's variants. Without any, nothing is known.
template <class... Variants>
struct OneOf {
  template <class... Host>
  static constexpr bool take() {
    return sizeof...(Variants) == 0 || count_true({Variants::template take<Host...>()...}) > 0;
  }
};

template <class Device, class... Host>
TypedKernel<void(Host...)> checked(TypedKernel<void(Host...)> kernel) {
  if constexpr (!Device::template take<Host...>()) Device::differ_from_the_hosts();
  return kernel;
}

}  // namespace detail
}  // namespace KERNPACK_ABI
}  // namespace kernpack
