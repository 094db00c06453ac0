#include "tools/compression.hpp"

#include <zstd.h>

#include <stdexcept>

namespace kernpack::compiler {

std::string compress(std::string_view bytes, int level) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed
  const size_t size = ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), level);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

}  // namespace kernpack::compiler
