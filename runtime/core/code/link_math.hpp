// The math options, which belong to a whole link.
#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct LinkMath {
  bool ftz, prec_div, prec_sqrt, fma;

  /// As nvcc and NVRTC both spell them.
  [[nodiscard]] std::vector<std::string> compiler_flags() const {
    const auto flag = [](const char* name, bool on) { return concat(name, on ? "true" : "false"); };
    return {flag("-ftz=", ftz), flag("-prec-div=", prec_div), flag("-prec-sqrt=", prec_sqrt),
            flag("-fmad=", fma)};
  }
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
