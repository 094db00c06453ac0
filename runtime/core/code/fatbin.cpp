#include "code/fatbin.hpp"

#include <algorithm>
#include <cstdint>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "code/elf.hpp"
#include "code/ptx.hpp"
#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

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

/// Where in an entry its flags are.
struct FlagsPlace {
  std::uint32_t offset;
  std::uint32_t size;
};

/// With the fields that only compressed entries use.
constexpr std::uint32_t whole_header_size = 64;
constexpr std::uint64_t linux_64_bit_flags = 0x11;
constexpr std::uint64_t specific_flag = 0x100000;
constexpr std::uint64_t family_flag = 0x200000;

std::optional<Form> form_of_entry(std::uint16_t kind) {
  if (kind == 1) return Form::ptx;
  if (kind == 2) return Form::cubin;
  if (kind == 8) return Form::lto;
  return std::nullopt;
}

}  // namespace

std::string FatbinEntry::as_fatbin() const {
  return concat(bytes_of(Header{.entries_size = whole.size()}), whole);
}

std::string_view FatbinEntry::flags() const {
  const std::uint32_t offset = read_at<EntryHeader>(whole, 0).options_offset;
  if (offset == 0) return {};
  const auto place = read_at<FlagsPlace>(whole, offset);
  return bytes_at(whole, place.offset, place.size);
}

bool is_fatbin(std::string_view bytes) { return bytes.starts_with(bytes_of(Header().magic)); }

std::string wrap_in_fatbin(std::string code) {
  constexpr size_t abi_version_at = 8;
  EntryHeader entry{.kind = 2, .version = 0x101, .size = whole_header_size};
  Architecture architecture;
  std::string flags;
  if (is_cubin(code)) {
    architecture = read_cubin(code).architecture;
    entry.code_version = 1U << 16U | read_at<std::uint8_t>(code, abi_version_at);
  } else {
    const PtxModule module(code);
    architecture = module.architecture();
    for (const PtxItem& item : module.items()) {
      if (!item.text.starts_with(".version")) continue;
      const auto version = CudaVersion::parse(trim(item.text.substr(8))).value_or(CudaVersion());
      entry.code_version = version.major << 16U | version.minor;
    }
    entry.kind = 1;
    entry.options_offset = entry.size;
    const FlagsPlace none{whole_header_size + sizeof(FlagsPlace), 0};
    flags = concat(bytes_of(none), std::string(8, '\0'));
    entry.size += flags.size();
    code += '\0';
  }
  code.resize((code.size() + 7) / 8 * 8);
  entry.code_size = code.size();
  entry.architecture = architecture.number;
  entry.flags = linux_64_bit_flags;
  if (architecture.kind == Architecture::Kind::family) entry.flags |= family_flag;
  if (architecture.kind == Architecture::Kind::specific) entry.flags |= specific_flag;
  const std::string unused(whole_header_size - sizeof entry, '\0');
  return FatbinEntry{.whole = concat(bytes_of(entry), unused, flags, code)}.as_fatbin();
}

std::vector<FatbinEntry> read_fatbin(std::string_view bytes) {
  if (!is_fatbin(bytes)) throw Error(ErrorCode::invalid_argument, "it is no fatbin");
  const auto header = read_at<Header>(bytes, 0);
  std::string_view rest = bytes_at(bytes, header.size, header.entries_size);
  std::vector<FatbinEntry> entries;
  while (!rest.empty()) {
    const auto entry = read_at<EntryHeader>(rest, 0);
    const std::string_view code = bytes_at(rest, entry.size, entry.code_size);
    const std::string_view whole = rest.substr(0, entry.size + code.size());
    bytes_at(rest.substr(0, entry.size), 0, sizeof(EntryHeader));
    bytes_at(code, 0, entry.compressed_size);
    rest.remove_prefix(whole.size());
    const auto form = form_of_entry(entry.kind);
    if (!form) continue;
    Architecture architecture{static_cast<int>(entry.architecture % 1000)};
    if ((entry.flags & family_flag) != 0) architecture.kind = Architecture::Kind::family;
    if ((entry.flags & specific_flag) != 0) architecture.kind = Architecture::Kind::specific;
    entries.push_back({*form, architecture, whole, entry.compressed_size == 0 ? code : ""});
  }
  return entries;
}

std::string renumbered_for(std::string fatbin, Architecture target) {
  for (const FatbinEntry& entry : read_fatbin(fatbin)) {
    if (entry.form != Form::ptx || other_number_of(entry.architecture.number) != target.number ||
        entry.architecture.number > target.number)
      continue;
    auto header = read_at<EntryHeader>(entry.whole, 0);
    header.architecture = target.number;
    std::ranges::copy(bytes_of(header), fatbin.begin() + (entry.whole.data() - fatbin.data()));
  }
  return fatbin;
}

bool fits(Architecture code, Form form, Architecture target) {
  if (code.kind > target.kind) return false;
  return form == Form::cubin ? code.runs_on(target.capability()) : code.serves(target.capability());
}

std::optional<FatbinEntry> best_entry(const std::vector<FatbinEntry>& entries, Form form,
                                      Architecture target) {
  std::optional<FatbinEntry> best;
  for (const FatbinEntry& entry : entries) {
    if (entry.form != form || !fits(entry.architecture, form, target)) continue;
    if (!best || more_specific(entry.architecture, best->architecture)) best = entry;
  }
  return best;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
