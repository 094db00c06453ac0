#include "zstd/decompress.hpp"

#include <zstd.h>

namespace kernpack::inline KERNPACK_ABI::detail {

bool decompress(std::string_view frame, std::span<char> into) {
  // The decoders of zstd's formats before 1.0 and its checksum are left out, so no frame may lead
  // to them.
  constexpr unsigned checksum_flag = 4;
  // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the size is passed
  return frame.starts_with("\x28\xB5\x2F\xFD") && frame.size() > 4 &&
         (static_cast<unsigned char>(frame[4]) & checksum_flag) == 0 &&
         ZSTD_findFrameCompressedSize(frame.data(), frame.size()) == frame.size() &&
         ZSTD_decompress(into.data(), into.size(), frame.data(), frame.size()) == into.size();
  // NOLINTEND(bugprone-suspicious-stringview-data-usage)
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
