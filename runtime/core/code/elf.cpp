#include "code/elf.hpp"

#include <elf.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/hash.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

constexpr unsigned cuda_machine = 190;
/// The bit of `st_other` that marks a kernel.
constexpr unsigned entry_flag = 0x10;
/// NVIDIA's own symbol type for variables in relocatable code.
constexpr unsigned cuda_object_type = 13;

Elf64_Ehdr read_header(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG) || read_at<char>(bytes, EI_CLASS) != ELFCLASS64) {
    throw Error(ErrorCode::invalid_argument, "it is no 64-bit ELF file");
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

}  // namespace

bool Cubin::defines(std::string_view name, CubinSymbol::Kind kind) const {
  return std::ranges::any_of(symbols, [&](const CubinSymbol& symbol) {
    return symbol.defined && symbol.kind == kind && symbol.name == name;
  });
}

bool is_cubin(std::string_view code) { return code.starts_with(ELFMAG); }

void check_elf(std::string_view bytes) { checked_sections(bytes); }

Cubin read_cubin(std::string_view bytes) {
  const Elf64_Ehdr header = read_header(bytes);
  if (header.e_machine != cuda_machine) throw Error(ErrorCode::invalid_argument, "it is no cubin");
  // Version 8 of CUDA's ELF format moved the architecture from the flags' first byte to the second.
  const unsigned shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  const int number = static_cast<int>(header.e_flags >> shift & 0xffU);
  Cubin cubin{.capability = {number / 10, number % 10}, .relocatable = header.e_type == ET_REL};
  visit_symbols(
      checked_sections(bytes), SHT_SYMTAB,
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
                                 .strong = ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL});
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
  // From version 8 it follows the two bytes that begin NVIDIA's note of type 1000.
  for (const Elf64_Shdr& section : checked_sections(cubin)) {
    if (section.sh_type != SHT_NOTE || section.sh_size < sizeof(Elf64_Nhdr)) continue;
    const auto note = read_at<Elf64_Nhdr>(cubin, section.sh_offset);
    if (note.n_type == 1000 && note.n_descsz >= 4)
      lower(section.sh_offset + sizeof note + (std::uint64_t{note.n_namesz} + 3) / 4 * 4 + 2);
  }
}

Exports read_exports(const File& library) {
  const Elf64_Ehdr header = read_header(library.read(0, sizeof(Elf64_Ehdr)));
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
