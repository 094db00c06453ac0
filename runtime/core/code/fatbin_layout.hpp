// The headers of a fatbin, as they lie in a file.
#pragma once

#include <cstdint>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail::fatbin_layout {

struct Header {
  std::uint32_t magic = 0xba55ed50;
  std::uint16_t version = 1;
  std::uint16_t size = sizeof(Header);
  std::uint64_t entries_size = 0;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t size;
  std::uint64_t code_size;
  std::uint32_t compressed_size;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
};

/// Where in an entry its options are: the flags of its code, or what a cubin is compatible with.
struct OptionsPlace {
  std::uint32_t offset;
  std::uint32_t size;
};

inline constexpr std::uint64_t specific_flag = 0x100000;
inline constexpr std::uint64_t family_flag = 0x200000;

}  // namespace kernpack::inline KERNPACK_ABI::detail::fatbin_layout
