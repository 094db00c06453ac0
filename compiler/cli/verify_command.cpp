// verify: checks every checksum, and links requests that between them reach the whole package.
#include <kernpack/error.hpp>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "manifest/diagnostics.hpp"
#include "pack/coverage.hpp"
#include "pack/images.hpp"
#include "pack/trial_link.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

void verify_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const format::Index& index = file.index();
  const Settings settings = current_settings();
  const std::vector<StoredImage> images = images_of(file);
  ImageReader reader(file);
  for (const StoredImage& each : images) reader.read(each);
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit) {
    for (const Section& entry : sections_of(*index.units()->Get(unit))) {
      const LoadedSection& section = file.section(unit, entry.architecture);
      const format::Declaration* const slot = at(section.details().variants(), 0)->declaration();
      if (slot != nullptr) static_cast<void>(file.sources(section, *slot));
    }
  }
  const std::vector<Recipe> recipes = covering_recipes(file, arguments.all);
  Progress progress;
  for_each_in_parallel(recipes.size(), arguments.jobs, [&](size_t number) {
    const Recipe& recipe = recipes[number];
    const std::string title =
        concat(describe_kernel(index, recipe.kernel), " for sm_", recipe.architecture.name());
    progress.begin(title, recipes.size());
    try {
      const std::string report = trial_link(
          file, recipe, machine_for(file.toolkit(), recipe.architecture.capability(), settings));
      print_diagnostics(
          headed_report(concat(title, " (", describe_values(file, recipe), ')'), report));
    } catch (const Error& error) {
      throw Error(error.code(),
                  concat(title, " (", describe_values(file, recipe), "): ", error.cause()),
                  error.remedy(), error.log());
    }
  });
  print(concat(arguments.file, ": ", counted(images.size(), "image"), " intact, ",
               counted(recipes.size(), "trial link"), " passed\n"));
}

}  // namespace kernpack::compiler
