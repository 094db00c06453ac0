// extract: a package's images as files.
#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/terminal.hpp"
#include "package/package_file.hpp"

namespace kernpack::compiler {

using namespace detail;

void extract_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const format::Index& index = file.index();
  size_t count = 0;
  const auto write = [&](std::string_view stem, const std::string& rest, const std::string& bytes) {
    // The name comes from the package, and must not lead out of the folder.
    std::string name(stem.substr(0, 100));
    std::ranges::replace_if(name, [](char c) { return !is_word_character(c) && c != '.'; }, '_');
    if (name.starts_with('.')) name[0] = '_';
    write_output(concat(arguments.output, '/', name, '-', rest, ".fatbin"), bytes);
    ++count;
  };
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit) {
    for (const Section& entry : sections_of(*index.units()->Get(unit))) {
      const LoadedSection& section = file.section(unit, entry.architecture);
      for (std::uint32_t i = 0; i < image_count(section.details()); ++i) {
        write(section.unit,
              concat("sm_", entry.architecture.name(), '-',
                     name_of(image_at(section.details(), i).form), '-', i),
              file.image(section, i));
      }
    }
  }
  for (std::uint32_t i = 0; i < prelink_count(index); ++i) {
    const Prelink prelink = prelink_at(index, i);
    write(view(at(index.parts(), prelink.part)->name()),
          concat("sm_", prelink.target.name(), "-prelinked-", hexadecimal(i)), file.image(prelink));
  }
  print(concat(arguments.output, ": ", counted(count, "fatbin"), '\n'));
}

}  // namespace kernpack::compiler
