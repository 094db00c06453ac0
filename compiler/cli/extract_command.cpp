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
    for (const format::Section* entry : *index.units()->Get(unit)->sections()) {
      const Architecture architecture = architecture_of(entry->architecture());
      const LoadedSection& section = file.section(unit, architecture);
      const auto& images = *section.details().images();
      for (std::uint32_t i = 0; i < images.size(); ++i) {
        write(section.unit,
              concat("sm_", architecture.name(), '-', name_of(form_of(images.Get(i)->form())), '-',
                     i),
              file.image(section, i));
      }
    }
  }
  for (const format::Prelink* prelink : *index.prelinks()) {
    write(view(at(index.parts(), prelink->part())->name()),
          concat("sm_", architecture_of(prelink->target()).name(), "-prelinked-",
                 hexadecimal(prelink->recipe_low())),
          file.read(prelink->image(), 0, "a prelinked kernel"));
  }
  print(concat(arguments.output, ": ", counted(count, "fatbin"), '\n'));
}

}  // namespace kernpack::compiler
