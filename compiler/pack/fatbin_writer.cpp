#include "pack/fatbin_writer.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "code/fatbin_layout.hpp"
#include "code/ptx.hpp"
#include "code/targets.hpp"
#include "facts/cubin_sections.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// With the fields that only compressed entries use.
constexpr std::uint32_t whole_header_size = 64;

std::string padded(std::string bytes) {
  bytes.resize((bytes.size() + 7) / 8 * 8);
  return bytes;
}

/// An empty string of flags, and then what a cubin is compatible with.
std::string options_block(std::string_view compatibility) {
  using fatbin_layout::OptionsPlace;
  const OptionsPlace place{whole_header_size + sizeof(OptionsPlace),
                           static_cast<std::uint32_t>(compatibility.size())};
  return padded(concat(bytes_of(place), '\0', compatibility));
}

std::uint32_t version_of(const PtxModule& module) {
  constexpr std::string_view directive = ".version";
  for (const PtxItem& item : module.items()) {
    if (!item.text.starts_with(directive)) continue;
    const auto version =
        CudaVersion::parse(trim(item.text.substr(directive.size()))).value_or(CudaVersion());
    return version.major << 16U | version.minor;
  }
  return 0;
}

}  // namespace

std::string wrap_in_fatbin(std::string code, Architecture built_for) {
  constexpr size_t abi_version_at = 8;
  constexpr std::uint64_t linux_64_bit_flags = 0x11;
  constexpr std::uint64_t compatibility_flag = 0x1000000;
  fatbin_layout::EntryHeader entry{.kind = 2, .version = 0x101, .flags = linux_64_bit_flags};
  Architecture architecture;
  std::string options;
  if (is_cubin(code)) {
    architecture = read_cubin(code).architecture;
    if (built_for == Architecture{architecture.number, Architecture::Kind::family})
      architecture = built_for;
    entry.code_version = 1U << 16U | read_at<std::uint8_t>(code, abi_version_at);
    // From Blackwell on, a cubin also has code that the driver can finish for other devices.
    auto sections = cubin_sections(code);
    if (sections.contains(".nv.merc.symtab")) {
      options = options_block(sections[".nv.compat"]);
      entry.flags |= compatibility_flag;
    }
  } else {
    const PtxModule module(code);
    architecture = module.architecture();
    entry.code_version = version_of(module);
    entry.kind = 1;
    options = options_block("");
    code += '\0';
  }
  code = padded(std::move(code));
  entry.size = whole_header_size + options.size();
  entry.options_offset = options.empty() ? 0 : whole_header_size;
  entry.code_size = code.size();
  entry.architecture = architecture.number;
  if (architecture.kind == Architecture::Kind::family) entry.flags |= fatbin_layout::family_flag;
  if (architecture.kind == Architecture::Kind::specific)
    entry.flags |= fatbin_layout::specific_flag;
  const std::string unused(whole_header_size - sizeof entry, '\0');
  return FatbinEntry{.whole = concat(bytes_of(entry), unused, options, code)}.as_fatbin();
}

}  // namespace kernpack::compiler
