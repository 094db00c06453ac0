#include "code/elf.hpp"

#include <elf.h>

#include <algorithm>
#include <optional>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr unsigned cuda_machine = 190;
#ifdef __aarch64__
constexpr unsigned host_machine = EM_AARCH64;
#else
constexpr unsigned host_machine = EM_X86_64;
#endif
/// The bit of `st_other` that marks a kernel.
constexpr unsigned entry_flag = 0x10;
/// NVIDIA's own symbol type for variables in relocatable code.
constexpr unsigned cuda_object_type = 13;

Elf64_Ehdr read_header(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG) || read_at<char>(bytes, EI_CLASS) != ELFCLASS64) {
    throw_error(ErrorCode::invalid_argument, "it is no 64-bit ELF file");
  }
  return read_at<Elf64_Ehdr>(bytes, 0);
}

std::vector<Elf64_Shdr> read_sections(std::string_view table, size_t count) {
  std::vector<Elf64_Shdr> sections;
  sections.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    sections.push_back(read_at<Elf64_Shdr>(table, i * sizeof(Elf64_Shdr)));
  }
  return sections;
}

std::vector<Elf64_Shdr> checked_sections(std::string_view bytes) {
  const Elf64_Ehdr header = read_header(bytes);
  bytes_at(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  auto sections = read_sections(
      bytes_at(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)), header.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    // NVIDIA's section types include some that, like SHT_NOBITS, take no room in the file.
    if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC) {
      bytes_at(bytes, section.sh_offset, section.sh_size);
    }
  }
  return sections;
}

/// Calls `visit` with each symbol of the tables of one type, and its name.
template <class Read, class Visit>
void visit_symbols(const std::vector<Elf64_Shdr>& sections, unsigned type, const Read& read,
                   const Visit& visit) {
  const auto table = std::ranges::find(sections, type, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) return;
  const auto symbols = read(*table);
  const auto names = read(sections[table->sh_link]);
  for (size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = read_at<Elf64_Sym>(symbols, at);
    if (symbol.st_name >= names.size()) continue;
    const std::string_view rest = std::string_view(names).substr(symbol.st_name);
    visit(symbol, rest.substr(0, rest.find('\0')));
  }
}

/// From version 8 of CUDA's ELF format, NVIDIA's note of type 1000 begins with its own version, the
/// architecture compiled for, and since CUDA 13 the toolkit. This gives where those are.
std::optional<std::uint64_t> find_cuda_note(std::string_view cubin,
                                            const std::vector<Elf64_Shdr>& sections) {
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_NOTE || section.sh_size < sizeof(Elf64_Nhdr)) continue;
    const auto note = read_at<Elf64_Nhdr>(cubin, section.sh_offset);
    if (note.n_type == 1000 && note.n_descsz >= 8)
      return section.sh_offset + sizeof note + (std::uint64_t{note.n_namesz} + 3) / 4 * 4;
  }
  return std::nullopt;
}

/// Whether the section .nv.compat has the attribute that marks an `a` target.
bool has_specific_attribute(std::string_view cubin, const std::vector<Elf64_Shdr>& sections) {
  constexpr unsigned compat_type = SHT_LOPROC + 0x86;
  constexpr unsigned char specific = 9;
  /// An attribute has four bytes. In this format the last two count further ones.
  constexpr unsigned char sized = 4;
  const auto section = std::ranges::find(sections, compat_type, &Elf64_Shdr::sh_type);
  if (section == sections.end()) return false;
  const std::string_view list = bytes_at(cubin, section->sh_offset, section->sh_size);
  for (size_t at = 0; at + 4 <= list.size();) {
    const auto value = read_at<std::uint16_t>(list, at + 2);
    if (list[at + 1] == specific) return value != 0;
    at += 4 + (list[at] == sized ? value : 0);
  }
  return false;
}

/// Each generation of the format keeps these elsewhere.
void read_target(std::string_view bytes, const std::vector<Elf64_Shdr>& sections, Cubin& cubin) {
  const Elf64_Ehdr header = read_header(bytes);
  const auto note = find_cuda_note(bytes, sections);
  const bool is_old = header.e_ident[EI_ABIVERSION] < 8;
  const bool names_toolkit = note && read_at<std::uint16_t>(bytes, *note) >= 2;
  const unsigned toolkit = is_old          ? header.e_version
                           : names_toolkit ? read_at<std::uint16_t>(bytes, *note + 4)
                                           : 120;
  const bool specific = is_old          ? (header.e_flags & 0x800U) != 0
                        : names_toolkit ? has_specific_attribute(bytes, sections)
                                        : (header.e_flags & 0x8U) != 0;
  cubin.toolkit = {static_cast<int>(toolkit / 10), static_cast<int>(toolkit % 10)};
  cubin.architecture = {static_cast<int>(header.e_flags >> (is_old ? 0 : 8) & 0xffU),
                        specific ? Architecture::Kind::specific : Architecture::Kind::plain};
}

}  // namespace

bool Cubin::defines(std::string_view name, CubinSymbol::Kind kind) const {
  return std::ranges::any_of(symbols, [&](const CubinSymbol& symbol) {
    return symbol.defined && symbol.kind == kind && symbol.name == name;
  });
}

bool is_cubin(std::string_view code) { return code.starts_with(ELFMAG); }

void check_elf(std::string_view bytes) { checked_sections(bytes); }

std::vector<std::string_view> string_tables(std::string_view bytes) {
  std::vector<std::string_view> tables;
  for (const Elf64_Shdr& section : checked_sections(bytes)) {
    if (section.sh_type == SHT_STRTAB)
      tables.push_back(bytes.substr(section.sh_offset, section.sh_size));
  }
  return tables;
}

Cubin read_cubin(std::string_view bytes) {
  const Elf64_Ehdr header = read_header(bytes);
  if (header.e_machine != cuda_machine) throw_error(ErrorCode::invalid_argument, "it is no cubin");
  const std::vector<Elf64_Shdr> sections = checked_sections(bytes);
  Cubin cubin{.relocatable = header.e_type == ET_REL};
  read_target(bytes, sections, cubin);
  visit_symbols(
      sections, SHT_SYMTAB,
      [&](const Elf64_Shdr& section) {
        return bytes_at(bytes, section.sh_offset, section.sh_size);
      },
      [&](const Elf64_Sym& symbol, std::string_view name) {
        using Kind = CubinSymbol::Kind;
        const unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && type != STT_OBJECT && type != cuda_object_type) return;
        const Kind code = (symbol.st_other & entry_flag) != 0 ? Kind::kernel : Kind::function;
        cubin.symbols.push_back({.name = std::string(name),
                                 .kind = type == STT_FUNC ? code : Kind::variable,
                                 .defined = symbol.st_shndx != SHN_UNDEF,
                                 .strong = ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL,
                                 .size = symbol.st_size});
      });
  return cubin;
}

void lower_virtual_architecture(std::string& cubin, Architecture compiled_for) {
  // Code for older ones schedules its threads differently, and this code does not.
  constexpr int oldest = 70;
  const auto lower = [&](std::uint64_t offset) {
    const auto number = std::max(compiled_for.number, oldest);
    if (read_at<unsigned char>(cubin, offset) > number) cubin[offset] = static_cast<char>(number);
  };
  if (read_header(cubin).e_ident[EI_ABIVERSION] < 8)
    return lower(offsetof(Elf64_Ehdr, e_flags) + 2);
  if (const auto note = find_cuda_note(cubin, checked_sections(cubin))) lower(*note + 2);
}

Exports read_exports(const File& library) {
  const Elf64_Ehdr header = read_header(library.read(0, sizeof(Elf64_Ehdr)));
  if (header.e_machine != host_machine)
    throw_error(ErrorCode::missing_library, "it is for another processor");
  const std::string table = library.read(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  Exports exports;
  KeyBuilder identity;
  visit_symbols(
      read_sections(table, header.e_shnum), SHT_DYNSYM,
      [&](const Elf64_Shdr& section) { return library.read(section.sh_offset, section.sh_size); },
      [&](const Elf64_Sym& symbol, std::string_view name) {
        if (symbol.st_shndx == SHN_UNDEF) return;
        exports.names.emplace_back(name);
        identity.add(name).add(symbol.st_value);
      });
  exports.identity = identity.add(library.size()).key().low;
  return exports;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
