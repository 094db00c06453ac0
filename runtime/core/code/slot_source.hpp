// The C++ that surrounds a caller's source for an open slot.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

struct SlotFunction {
  /// As the manifest has them.
  std::string_view function, signature;
  std::string_view symbol = {};
  size_t parameters = 0;
  /// The caller's name for it. Empty if the caller defines the slot's function itself.
  std::string_view given = {};
};

/// What stands before and after the caller's text.
struct Surroundings {
  std::string before, after;
};

/// `declarations` are the package's. With `bare` they lack the slot's functions, which are then
/// declared from their names and signatures alone.
Surroundings surroundings_of(const std::vector<SlotFunction>& functions,
                             std::string_view declarations, bool bare);

/// The name of a function's `kernpack_glue::Types` in those.
std::string types_of_function(size_t position);

/// The includes of the standard and toolkit headers that a signature's types need.
std::string includes_for(std::string_view signature);

/// Each typedef of a standard integer's name becomes a check that it is the same kind of integer.
/// Written for NVRTC, they often say `long long` where nvcc's headers say `long`.
std::string without_integer_typedefs(std::string_view source);

}  // namespace kernpack::inline KERNPACK_ABI::detail
