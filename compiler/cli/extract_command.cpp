// extract: a package's images as files.
#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/terminal.hpp"
#include "code/fatbin.hpp"
#include "pack/fatbin_writer.hpp"
#include "pack/images.hpp"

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
  ImageReader reader(file);
  for (const StoredImage& each : images_of(file)) {
    std::string bytes = reader.read(each);
    if (!is_fatbin(bytes)) bytes = wrap_in_fatbin(std::move(bytes), each.architecture);
    const std::string target = concat("sm_", each.architecture.name(), '-');
    if (each.section != nullptr) {
      write(each.section->unit, concat(target, name_of(each.image.form), '-', each.position),
            bytes);
    } else {
      write(view(at(index.parts(), each.owner)->name()),
            concat(target, "prelinked-", hexadecimal(each.position)), bytes);
    }
  }
  print(concat(arguments.output, ": ", counted(count, "fatbin"), '\n'));
}

}  // namespace kernpack::compiler
