// What generated headers are made of. Programs use those headers, and name only `unset` from here.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include <kernpack/device_types.hpp>
#include <kernpack/error.hpp>
#include <kernpack/package.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {

struct Unset {};
/// The value for an axis that is not needed, because the caller's code fills its slot.
inline constexpr Unset unset{};

namespace detail {

/// An axis value in a typed request: an integer itself, 0 or 1, or a label's position.
using Word = std::int64_t;
inline constexpr Word no_word = std::numeric_limits<Word>::min();

/// A field for an axis that has a default.
template <class T>
struct Optional {
  Word word = no_word;

  constexpr Optional() = default;
  constexpr Optional(Unset) {}
  constexpr Optional(T value) : word(static_cast<Word>(value)) {}
};

/// A field for an axis without a default. `Message::omitted` holds the compile error.
template <class T, class Message>
struct Required {
  Word word = no_word;

  template <bool Given = false>
  constexpr Required() {
    Message::template omitted<Given>();
  }
  constexpr Required(Unset) {}
  constexpr Required(T value) : word(static_cast<Word>(value)) {}
};

/// The rows of an axis that a launcher's template arguments fit.
template <bool... Fits>
struct Rows {
  static constexpr int count = count_true({Fits...});

  static constexpr Word first() {
    Word row = 0;
    for (const bool fits : {Fits...}) {
      if (fits) break;
      ++row;
    }
    return row;
  }

  /// The row that a label field names, or else the default or only one.
  static constexpr Word choose(Word label, Word default_row) {
    constexpr bool fits[] = {Fits...};
    if (label == no_word)
      return default_row != no_word && fits[default_row] ? default_row : first();
    if (label < 0 || label >= Word{sizeof...(Fits)} || !fits[label]) {
      throw Error(ErrorCode::invalid_argument,
                  "the label names a row whose variables differ from the template arguments");
    }
    return label;
  }
};

template <std::size_t Index, class Signature>
struct Numbered {};
template <class Indices, class... Signatures>
struct AllNumbered;
template <std::size_t... Index, class... Signatures>
struct AllNumbered<std::index_sequence<Index...>, Signatures...> : Numbered<Index, Signatures>... {
};
template <std::size_t Index, class Signature>
Signature* numbered(const Numbered<Index, Signature>*);

/// A pointer to one of the signatures. A tuple would nest too deeply for thousands.
template <std::size_t Index, class... Signatures>
using Pick = decltype(numbered<Index>(
    static_cast<AllNumbered<std::index_sequence_for<Signatures...>, Signatures...>*>(nullptr)));

/// These packages live as long as the process, so that static destructors may launch kernels.
const Package& open_embedded(const void* bytes, std::size_t size, std::uint64_t fingerprint);
/// Looks for the file near the program or library that holds `anchor`, then in `folders`.
const Package& open_external(const char* file, const void* anchor,
                             std::initializer_list<const char*> folders, std::uint64_t fingerprint);

/// Calls `open` unless `opened` is set, and sets it. The guard of a static variable would stay
/// locked in a child that is forked meanwhile.
const Package& open_once(std::atomic<const Package*>& opened, const Package& (*open)());

/// `words` has one value for each axis of the kernel. Takes no lock and allocates nothing once the
/// combination has been seen.
Kernel look_up(const Package& package, std::uint32_t kernel, const Word* words, std::size_t count);
Kernel look_up(const Package& package, std::uint32_t kernel, const Word* words, std::size_t count,
               const KernelOptions& options);
Call look_up_call(const Package& package, std::uint32_t kernel, const Word* words,
                  std::size_t count);

[[noreturn]] void refuse_unfit(const char* call, const char* parameter, unsigned long long bits,
                               bool is_negative);

/// An argument for an integer parameter of a call. It remembers what a conversion would lose.
template <class Integer>
class Fitted {
 public:
  template <class T, class Given = decltype(+std::declval<const T&>()),
            std::enable_if_t<std::is_integral_v<Given>, int> = 0>
  constexpr Fitted(const T& given)
      : bits_(static_cast<unsigned long long>(+given)),
        is_negative_(std::is_signed_v<Given> && static_cast<long long>(bits_) < 0) {}

  Integer value(const char* call, const char* parameter) const {
    const auto narrow = static_cast<Integer>(bits_);
    const bool stays_negative = std::is_signed_v<Integer> && static_cast<long long>(narrow) < 0;
    if (static_cast<unsigned long long>(narrow) != bits_ || stays_negative != is_negative_)
      refuse_unfit(call, parameter, bits_, is_negative_);
    return narrow;
  }

 private:
  unsigned long long bits_;
  bool is_negative_;
};

template <class T>
constexpr bool is_fitted() {
  if constexpr (std::is_integral_v<T>) return !std::is_same_v<T, bool> && sizeof(T) <= 8;
  return false;
}

template <class Launcher>
struct CallOf;
/// The parameters of a generated call, from which nothing is deduced.
template <class... Parameters>
struct CallOf<TypedKernel<void(Parameters...)>> {
  template <std::size_t Index>
  using Parameter = std::remove_pointer_t<Pick<Index, Parameters...>>;
};

template <class Call, std::size_t Index>
using ParameterOf = typename Call::template Parameter<Index>;
template <class Call, std::size_t Index>
using ArgumentOf =
    std::conditional_t<is_fitted<ParameterOf<Call, Index>>(), Fitted<ParameterOf<Call, Index>>,
                       const ParameterOf<Call, Index>&>;

template <class T>
const T& argument_value(const T& argument, const char* /*call*/, const char* /*parameter*/) {
  return argument;  // NOLINT(bugprone-return-const-ref-from-parameter): used in the same expression
}

template <class Integer>
Integer argument_value(const Fitted<Integer>& argument, const char* call, const char* parameter) {
  return argument.value(call, parameter);
}

}  // namespace detail
}  // namespace KERNPACK_ABI
}  // namespace kernpack
