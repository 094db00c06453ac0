#include "front_ends/containers.hpp"

#include <ar.h>
#include <zstd.h>

#include <kernpack/error.hpp>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "code/elf.hpp"
#include "code/fatbin_layout.hpp"
#include "facts/cubin_sections.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

[[noreturn]] void refuse_container(const std::string& cause) {
  throw Error(ErrorCode::invalid_argument, cause);
}

std::vector<std::string_view> objects_in(std::string_view bytes) {
  if (bytes.starts_with("!<thin>"))
    refuse_container("it is a thin archive, which holds no code itself. Name its objects");
  if (!bytes.starts_with(ARMAG)) return {bytes};
  std::vector<std::string_view> objects;
  for (size_t at = SARMAG; at < bytes.size(); at += at % 2) {
    const auto header = read_at<ar_hdr>(bytes, at);
    const auto size = parse_number<size_t>(trim({header.ar_size, sizeof header.ar_size}));
    if (!size) refuse_container("it is a damaged archive");
    const std::string_view member = bytes_at(bytes, at + sizeof header, *size);
    // The others are its index and its long names.
    if (is_cubin(member)) objects.push_back(member);
    at += sizeof header + *size;
  }
  return objects;
}

/// One block of LZ4, which is what toolkits before 13 compress with: runs of literals, each
/// followed by a copy of earlier output.
std::string unpack_lz4(std::string_view block, size_t size) {
  constexpr size_t least_copy = 4;
  std::string output;
  size_t at = 0;
  const auto next = [&] { return size_t{read_at<std::uint8_t>(block, at++)}; };
  const auto length = [&](size_t sum) {
    for (size_t more = sum == 15 ? 255 : 0; more == 255; sum += more) more = next();
    return sum;
  };
  while (output.size() < size) {
    const size_t token = next();
    const size_t literals = length(token >> 4U);
    output += bytes_at(block, at, literals);
    at += literals;
    if (output.size() >= size) break;
    const size_t distance = read_at<std::uint16_t>(block, std::exchange(at, at + 2));
    if (distance == 0 || distance > output.size()) return {};
    for (size_t left = length(token & 15U) + least_copy; left > 0; --left)
      output += output[output.size() - distance];
  }
  return output;
}

}  // namespace

std::vector<std::string_view> fatbins_in_objects(std::string_view bytes) {
  std::vector<std::string_view> fatbins;
  bool has_whole_programs = false;
  for (const std::string_view object : objects_in(bytes)) {
    check_elf(object);
    auto sections = cubin_sections(object);
    has_whole_programs |= sections.contains(".nv_fatbin");
    // A partial link puts those of several objects one after another.
    for (std::string_view rest = sections["__nv_relfatbin"]; is_fatbin(rest);) {
      const auto header = read_at<fatbin_layout::Header>(rest, 0);
      const size_t size = header.size + bytes_at(rest, header.size, header.entries_size).size();
      fatbins.push_back(rest.substr(0, size));
      rest.remove_prefix(
          std::min(rest.find_first_not_of('\0', std::max(size, sizeof header)), rest.size()));
    }
  }
  if (fatbins.empty()) {
    refuse_container(has_whole_programs
                         ? "its device code is already linked; compile it with -rdc=true"
                         : "it holds no device code");
  }
  return fatbins;
}

std::string unpacked_code(const FatbinEntry& entry) {
  constexpr size_t unpacked_size_at = 56;
  constexpr std::uint64_t lz4_flag = 0x2000;
  constexpr std::uint64_t most_bytes = 2ULL << 30U;
  const auto header = read_at<fatbin_layout::EntryHeader>(entry.whole, 0);
  if (header.compressed_size == 0) return std::string(entry.code);
  const std::string_view packed = bytes_at(entry.whole, header.size, header.compressed_size);
  const auto size = read_at<std::uint64_t>(entry.whole, unpacked_size_at);
  std::string code;
  if (size <= most_bytes && (header.flags & lz4_flag) != 0) {
    code = unpack_lz4(packed, size);
  } else if (size <= most_bytes) {
    code.resize(size);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed
    if (ZSTD_decompress(code.data(), size, packed.data(), packed.size()) != size) code.clear();
  }
  if (code.size() != size) refuse_container("its compressed code is damaged");
  return code;
}

}  // namespace kernpack::compiler
