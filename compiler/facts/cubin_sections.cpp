#include "facts/cubin_sections.hpp"

#include <elf.h>

#include "base/bytes.hpp"

namespace kernpack::compiler {

using namespace detail;

std::map<std::string_view, std::string_view> cubin_sections(std::string_view cubin) {
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](size_t number) {
    return read_at<Elf64_Shdr>(cubin, header.e_shoff + number * sizeof(Elf64_Shdr));
  };
  const std::string_view names =
      bytes_at(cubin, section(header.e_shstrndx).sh_offset, section(header.e_shstrndx).sh_size);
  std::map<std::string_view, std::string_view> sections;
  for (size_t number = 0; number < header.e_shnum; ++number) {
    const Elf64_Shdr each = section(number);
    const bool inside =
        each.sh_offset <= cubin.size() && each.sh_size <= cubin.size() - each.sh_offset;
    if (each.sh_type == SHT_NOBITS || !inside || each.sh_name >= names.size()) continue;
    const std::string_view rest = names.substr(each.sh_name);
    sections[rest.substr(0, rest.find('\0'))] = cubin.substr(each.sh_offset, each.sh_size);
  }
  return sections;
}

}  // namespace kernpack::compiler
