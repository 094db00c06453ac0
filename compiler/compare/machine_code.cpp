#include "compare/machine_code.hpp"

#include <elf.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "code/elf.hpp"
#include "facts/cubin_sections.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Sections = std::map<std::string_view, std::string_view>;

constexpr size_t instruction_size = 16;

std::string_view section_named(const Sections& sections, const std::string& name) {
  const auto found = sections.find(name);
  if (found == sections.end())
    throw_error(ErrorCode::invalid_argument, "the cubin has no section " + name);
  return found->second;
}

/// A function ends in a branch to itself, and is then filled up with one instruction.
std::string_view without_padding(std::string_view code) {
  if (code.size() < instruction_size) return code;
  const std::string_view last = code.substr(code.size() - instruction_size);
  while (code.ends_with(last)) code.remove_suffix(instruction_size);
  return code;
}

/// The section .nv.info is a list of attributes. Those of a function hold the position of its
/// symbol, and a number.
std::uint64_t attribute_of(const Sections& sections, std::string_view function,
                           std::uint8_t wanted) {
  struct Attribute {
    std::uint8_t format, name;
    std::uint16_t size;
  };
  constexpr std::uint8_t sized_format = 4;
  const std::string_view list = section_named(sections, ".nv.info");
  for (size_t at = 0; at < list.size();) {
    const auto attribute = read_at<Attribute>(list, at);
    at += sizeof attribute;
    if (attribute.format != sized_format) continue;
    if (attribute.name == wanted) {
      const auto symbol = read_at<Elf64_Sym>(section_named(sections, ".symtab"),
                                             read_at<std::uint32_t>(list, at) * sizeof(Elf64_Sym));
      const std::string_view names = section_named(sections, ".strtab");
      const std::string_view rest = names.substr(std::min<size_t>(symbol.st_name, names.size()));
      if (rest.substr(0, rest.find('\0')) == function) return read_at<std::uint32_t>(list, at + 4);
    }
    at += attribute.size;
  }
  return 0;
}

}  // namespace

MachineCode read_machine_code(std::string_view cubin, const std::string& kernel) {
  constexpr std::uint8_t register_count = 0x2f;
  constexpr std::uint8_t frame_size = 0x11;
  constexpr std::uint8_t stack_size = 0x12;
  const Sections sections = cubin_sections(cubin);
  std::string code(without_padding(section_named(sections, ".text." + kernel)));
  for (const CubinSymbol& symbol : read_cubin(cubin).symbols) {
    const auto text = sections.find(".text." + symbol.name);
    if (symbol.kind == CubinSymbol::Kind::function && text != sections.end())
      code += without_padding(text->second);
  }
  // Recursion leaves the size of the stack unknown.
  const std::uint64_t stack = attribute_of(sections, kernel, stack_size);
  return {attribute_of(sections, kernel, register_count),
          stack == UINT32_MAX ? attribute_of(sections, kernel, frame_size) : stack,
          code.size() / instruction_size, cubin.size(), checksum(code)};
}

double excess_over(const MachineCode& plain, const MachineCode& code) {
  double worst = 0;
  for (const auto measure :
       {&MachineCode::registers, &MachineCode::spills, &MachineCode::instructions}) {
    if (code.*measure > plain.*measure)
      worst = std::max(worst, 100.0 * static_cast<double>(code.*measure - plain.*measure) /
                                  static_cast<double>(plain.*measure));
  }
  return worst;
}

}  // namespace kernpack::compiler
