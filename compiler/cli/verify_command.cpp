// verify: checks every checksum, and links requests that between them reach the whole package.
#include <algorithm>
#include <set>

#include <kernpack/error.hpp>

#include "base/text.hpp"
#include "cli/combinations.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "pack/trial_link.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// An offered recipe that agrees with the axes that the request gives, if a short search finds one.
std::optional<Recipe> some_recipe(const PackageFile& file, Request request,
                                  Architecture architecture) {
  const format::Index& index = file.index();
  const format::Kernel& kernel = *index.kernels()->Get(request.kernel);
  Choices choices;
  for (const std::uint32_t axis : *kernel.axes()) {
    if (request.given.at(axis) == none) choices[axis] = {0};
  }
  for (const format::Condition* excluded : *kernel.excluded()) {
    for (const format::Term* term : *excluded->terms()) {
      if (choices.contains(term->axis())) choices[term->axis()] = every_value(index, term->axis());
    }
  }
  std::optional<Recipe> recipe;
  int tries = 0;
  for_each_combination(choices, request, [&](const Request& each) {
    try {
      recipe = make_recipe(file, each, architecture, complete(index, each, architecture));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
    }
    return !recipe && ++tries < 10'000;
  });
  return recipe;
}

/// Recipes that between them hold every unit, or with `every_variant` every variant.
std::vector<Recipe> covering_recipes(const PackageFile& file, bool every_variant) {
  const format::Index& index = file.index();
  std::vector<Recipe> recipes;
  std::set<std::tuple<std::string, std::uint32_t, std::uint32_t>> covered;
  const auto cover = [&](const Request& request, Architecture architecture) {
    const auto recipe = some_recipe(file, request, architecture);
    bool added = false;
    for (const format::Cell& cell : recipe ? recipe->places : std::vector<format::Cell>()) {
      added |=
          covered.emplace(architecture.name(), cell.unit(), every_variant ? cell.position() : 0)
              .second;
    }
    if (added) recipes.push_back(*recipe);
    return true;
  };
  for (std::uint32_t kernel = 0; kernel < index.kernels()->size(); ++kernel) {
    std::vector<std::uint32_t> parts = {index.kernels()->Get(kernel)->part()};
    for (size_t next = 0; next < parts.size(); ++next) {
      const format::Part& part = *at(index.parts(), parts[next]);
      for (const std::uint32_t slot : *part.uses()) {
        if (std::ranges::find(parts, slot) == parts.end()) parts.push_back(slot);
      }
      Choices choices;
      for (const std::uint32_t axis : *part.axes()) choices[axis] = every_value(index, axis);
      for (const Architecture architecture : architectures_of(index, kernel)) {
        Request request{kernel, Assignment(index.axes()->size(), none)};
        for_each_combination(choices, request,
                             [&](const Request& each) { return cover(each, architecture); });
      }
    }
  }
  return recipes;
}

}  // namespace

void verify_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const format::Index& index = file.index();
  size_t images = index.prelinks()->size();
  for (const format::Prelink* prelink : *index.prelinks())
    static_cast<void>(file.read(prelink->image(), 0, "a prelinked kernel"));
  for (std::uint32_t unit = 0; unit < index.units()->size(); ++unit) {
    for (const format::Section* entry : *index.units()->Get(unit)->sections()) {
      const LoadedSection& section = file.section(unit, architecture_of(entry->architecture()));
      for (std::uint32_t i = 0; i < section.details().images()->size(); ++i, ++images)
        static_cast<void>(file.image(section, i));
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
      trial_link(file, recipe, machine_for(file.toolkit(), recipe.architecture.capability()));
    } catch (const Error& error) {
      throw Error(error.code(),
                  concat(title, " (", describe_values(file, recipe), "): ", error.cause()),
                  error.remedy(), error.log());
    }
  });
  print(concat(arguments.file, ": ", counted(images, "image"), " intact, ",
               counted(recipes.size(), "trial link"), " passed\n"));
}

}  // namespace kernpack::compiler
