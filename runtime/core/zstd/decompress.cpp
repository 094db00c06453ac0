#include "zstd/decompress.hpp"

#include <zstd.h>

// What zstd.cmake leaves out, and zstd's tracing. Unless they are hidden, the dynamic loader would
// look for each of these in other libraries. The assembler keeps only names that are used.
asm(R"(
.pushsection .data.kernpack_absent, "aw"
.macro absent name
  .weak \name
  .hidden \name
  .dc.a \name
.endm
.irp version, v05, v06, v07
  .irp name, createDCtx, freeDCtx, decompressContinue, decompressInitDictionary
    absent ZBUFF\version\()_\name
  .endr
  .irp name, createDCtx, freeDCtx, decompress_usingDict, findFrameSizeInfoLegacy, getFrameParams
    absent ZSTD\version\()_\name
  .endr
.endr
.irp name, XXH64, XXH64_digest, XXH64_reset, XXH64_update, trace_decompress_begin, trace_decompress_end
  absent ZSTD_\name
.endr
absent ERR_getErrorString
.popsection
)");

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
