#include "nvidia/standard_headers.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

namespace {

constexpr const char* integers_text = R"(#ifndef KERNPACK_STANDARD_TYPES
#define KERNPACK_STANDARD_TYPES
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;
typedef unsigned short ushort; typedef unsigned uint;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;
using ::size_t; using ::ptrdiff_t;
}
#endif
)";

/// NVRTC has the functions for float and for double. Other arguments count as double.
constexpr const char* math_text = R"(#ifndef KERNPACK_MATH
#define KERNPACK_MATH
#include <cstdint>
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#define HUGE_VALF INFINITY
#define HUGE_VAL double(INFINITY)
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.3183098861837907
#define M_2_PI (M_1_PI * 2)
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)
#define KERNPACK_IF(A_, op) class = char (*)[!__is_class(A_)], class = decltype(A_() op 2)
#define KERNPACK_0(n) namespace std { using ::n; }
#define KERNPACK_1(n) template <class A_, KERNPACK_IF(A_, %)> __device__ auto n(A_ a_) \
  { return n(double(a_)); } namespace std { using ::n, ::n##f; }
#define KERNPACK_2(n) template <class A_, class B_, KERNPACK_IF(A_, *), KERNPACK_IF(B_, *)> \
  __device__ double n(A_ a_, B_ b_) { return n(double(a_), double(b_)); } \
  namespace std { using ::n, ::n##f; }
)";

std::string math_header() {
  std::string text = math_text;
  const auto add = [&](std::string_view names, const char* macro) {
    for (const std::string_view name : split(names, ' ')) text += concat(macro, name, ")\n");
  };
  add("acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor "
      "ilogb lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint rint round "
      "sin sinh sqrt tan tanh tgamma trunc",
      "KERNPACK_1(");
  add("atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder", "KERNPACK_2(");
  add("abs fma fmaf frexp isfinite isinf isnan ldexp modf nan nanf remquo scalbln scalbn signbit",
      "KERNPACK_0(");
  return text + "#endif\n";
}

constexpr const char* float_text = R"(#ifndef FLT_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#endif
)";

constexpr const char* limits_text = R"(#ifndef INT_MAX
#define CHAR_BIT 8
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX (~0U)
#define LLONG_MAX 9223372036854775807LL
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX (~0ULL)
#endif
)";

/// Under NVRTC libcu++ declares the 64-bit integers itself, as long long. They would clash with
/// those above, and give symbols other than nvcc's, so its own are put aside before it is used.
constexpr const char* libcu_prelude = R"(#if __has_include(<cuda/std/cstdint>)
#define int64_t libcu_int64_t
#define uint64_t libcu_uint64_t
#define intptr_t libcu_intptr_t
#define uintptr_t libcu_uintptr_t
#include <cuda/std/cstdint>
#undef int64_t
#undef uint64_t
#undef intptr_t
#undef uintptr_t
#include <cstdint>
#ifdef _LIBCUDACXX_BEGIN_NAMESPACE_STD
_LIBCUDACXX_BEGIN_NAMESPACE_STD
using ::int64_t, ::uint64_t, ::intptr_t, ::uintptr_t;
_LIBCUDACXX_END_NAMESPACE_STD
#else
namespace cuda::std { using ::int64_t, ::uint64_t, ::intptr_t, ::uintptr_t; }
#endif
#endif
#line 1
)";

bool uses_libcu(std::string_view text) {
  return std::ranges::any_of(std::array{"cuda/", "cub/", "thrust/", "cooperative_groups"},
                             [&](const char* header) { return contains(text, header); });
}

}  // namespace

SourceFiles with_standard_headers(SourceFiles files) {
  bool with_libcu = uses_libcu(files.text);
  for (const auto& [name, text] : files.headers) with_libcu |= uses_libcu(text);
  if (with_libcu) files.text.insert(0, libcu_prelude);
  const auto add = [&](std::string_view names, const std::string& text) {
    for (const std::string_view name : split(names, ' ')) {
      const auto has_name = [&](const auto& each) { return each.first == name; };
      if (std::ranges::none_of(files.headers, has_name)) files.headers.emplace_back(name, text);
    }
  };
  add("cstdint stdint.h cstddef stddef.h cassert assert.h cstdio stdio.h cuda_runtime.h",
      integers_text);
  add("cmath math.h", math_header());
  add("cfloat float.h", float_text);
  add("climits limits.h", limits_text);
  return files;
}

bool is_standard_integer(std::string_view name) {
  const bool is_typedef = name.ends_with("_t") || name == "uint" || name == "ushort";
  return is_typedef && (contains(integers_text, concat(' ', name, ';')) || name == "size_t" ||
                        name == "ptrdiff_t");
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
