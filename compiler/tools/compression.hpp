// zstd's encoder, which only the compiler has.
#pragma once

#include <string>
#include <string_view>

namespace kernpack::compiler {

/// Gives one frame.
std::string compress(std::string_view bytes, int level);

}  // namespace kernpack::compiler
