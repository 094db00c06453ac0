// The small pieces of device code that bind slots, for the compiler's units and callers' code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <kernpack/architecture.hpp>

#include "code/prototype.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// The variable of <kernpack/device_error.cuh>.
inline constexpr std::string_view error_record_symbol = "kernpack_device_error";

/// C++ that defines `kernpack_glue::Types<R(P...)>`, with `Signature`, `Result`, `Parameter<N>`.
extern const char* const signature_traits;

/// `Types::Parameter<0> arg0_, ...`, where `types` names a `kernpack_glue::Types`.
std::string parameter_list(std::string_view types, size_t count);
/// Those parameters, forwarded.
std::string argument_list(std::string_view types, size_t count);

/// C++ that defines a slot's function, or its specialisation, as a call of `callee`.
std::string slot_definition(std::string_view function, std::string_view types, size_t parameters,
                            std::string_view callee);

/// C++ that keeps functions in an LTO link, so that its PTX shows their prototypes. A link that
/// names its variables drops the probe, so it may share a module with other code.
std::string probe_source(const std::vector<std::string>& symbols);

/// The name of each probe's variable begins with this.
inline constexpr std::string_view probe_prefix = "_0_0_";

/// PTX that defines a function, and traps.
std::string stub_ptx(std::string_view symbol, const Prototype& prototype);

}  // namespace kernpack::inline KERNPACK_ABI::detail
