// explain, link, verify and cache warm: the runtime's own selection and linking, without a GPU.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>

#include "base/settings.hpp"
#include "build/process.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "kernel/access.hpp"
#include "link/disk_cache.hpp"
#include "nvidia/driver.hpp"
#include "pack/link_checks.hpp"

namespace kernpack::compiler {
namespace {

constexpr size_t max_warmed = 100'000;

std::pair<std::string, std::string> split_setting(const std::string& text, std::string_view shape) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw UsageError(concat("'", text, "' is not of the form ", shape));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<Machine> machines_of(const PackageFile& file, const Arguments& arguments) {
  std::vector<Machine> machines;
  for (const std::string& device : arguments.devices) {
    try {
      machines.push_back(machine_for(file, Capability::parse(device)));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
      throw UsageError(concat("--device takes a capability such as 9.0, not '", device, "'"));
    }
    if (arguments.driver.empty()) continue;
    const Capability version = Capability::parse(arguments.driver);
    machines.back().driver = {version.major, version.minor};
  }
  if (!machines.empty()) return machines;
  try {
    return {machine_of_device(file, current_device())};
  } catch (const Error& error) {
    throw Error(error.code(), error.cause(), "Without a GPU, name the device, as in --device 9.0.");
  }
}

void add_code(Request& request, const Arguments& arguments) {
  for (const std::string& text : arguments.with) {
    auto [slot, path] = split_setting(text, "SLOT=FILE");
    const size_t colon = path.find(':', path.rfind('.'));
    const Code code =
        Code::file(path.substr(0, colon), colon == std::string::npos ? "" : path.substr(colon + 1));
    if (!request.slots.emplace(slot, Access::state(code)).second)
      throw UsageError(concat("slot '", slot, "' is given twice"));
  }
  request.form = parse_form(arguments.form);
}

Request request_of(const PackageFile& file, const Arguments& arguments) {
  std::vector<AxisValue> values;
  for (const std::string& text : arguments.values) {
    const auto [axis, value] = split_setting(text, "axis=value");
    values.emplace_back(axis, value);
  }
  Request request =
      parse_request(file.index(), find_kernel(file.index(), arguments.kernel), values);
  add_code(request, arguments);
  check_request(file.index(), request);
  return request;
}

using Choices = std::map<std::uint32_t, std::vector<std::uint32_t>>;

/// Calls `visit` with each combination of the choices, until it gives false.
bool for_each_combination(Choices::const_iterator choice, Choices::const_iterator end,
                          Request& request, const std::function<bool(const Request&)>& visit) {
  if (choice == end) return visit(request);
  return std::ranges::all_of(choice->second, [&](std::uint32_t value) {
    request.given.at(choice->first) = value;
    return for_each_combination(std::next(choice), end, request, visit);
  });
}

std::vector<std::uint32_t> every_value(const format::Index& index, std::uint32_t axis) {
  std::vector<std::uint32_t> values(at(index.axes(), axis)->values()->size());
  for (std::uint32_t i = 0; i < values.size(); ++i) values[i] = i;
  return values;
}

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
  for_each_combination(choices.begin(), choices.end(), request, [&](const Request& each) {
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
        for_each_combination(choices.begin(), choices.end(), request,
                             [&](const Request& each) { return cover(each, architecture); });
      }
    }
  }
  return recipes;
}

/// The offered requests for a kernel. An axis without a value or a default takes each of its
/// values.
void add_requests(const PackageFile& file, std::uint32_t kernel, const Arguments& arguments,
                  std::vector<Request>& requests) {
  const format::Index& index = file.index();
  const format::Kernel& table = *index.kernels()->Get(kernel);
  Request request{kernel, Assignment(index.axes()->size(), none)};
  add_code(request, arguments);
  Choices choices;
  for (const std::string& text : arguments.values) {
    const auto [axis, list] = split_setting(text, "axis=value,value");
    for (const std::string_view value : split(list, ',')) {
      const Assignment one = parse_request(index, kernel, {{axis, value}}).given;
      const auto given = std::ranges::find_if(one, [](std::uint32_t each) { return each != none; });
      choices[given - one.begin()].push_back(*given);
    }
  }
  size_t count = 1;
  for (const std::uint32_t axis : *table.axes()) {
    const bool defaulted = std::any_of(table.defaults()->begin(), table.defaults()->end(),
                                       [&](const auto* each) { return each->axis() == axis; });
    if (!choices.contains(axis) && !defaulted) choices[axis] = every_value(index, axis);
    if (choices.contains(axis)) count = std::min(count * choices[axis].size(), max_warmed + 1);
  }
  if (count > max_warmed)
    throw UsageError(describe_kernel(index, kernel) +
                     " has over 100,000 combinations; give more axes a value");
  std::optional<Error> refusal;
  const size_t before = requests.size();
  for_each_combination(choices.begin(), choices.end(), request, [&](const Request& each) {
    try {
      check_request(index, each);
      requests.push_back(each);
    } catch (const Error& error) {
      refusal = error;
    }
    return true;
  });
  if (refusal && requests.size() == before && !arguments.kernel.empty()) throw Error(*refusal);
}

std::string describe_values(const PackageFile& file, const Recipe& recipe) {
  return join(named_values(file.index(), recipe.kernel, recipe.values), " ",
              [](const auto& each) { return each.first + '=' + each.second; });
}

}  // namespace

void explain_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const Request request = request_of(file, arguments);
  const Machine machine = machines_of(file, arguments)[0];
  Policy policy = Policy::from_settings(request.form);
  policy.dry_run = true;
  const auto [recipe, chosen] = link_request(file, request, machine, policy);

  std::vector<Loss> lines = chosen.losses;
  const std::string route = describe_route(chosen.route, chosen.form);
  lines.push_back({recipe.architecture, route, ErrorCode::no_route,
                   concat("chosen, for sm_", chosen.target.name())});
  for (const Attempt& attempt : select_routes(offer_of(file, recipe, machine.device), machine)) {
    const std::string name = describe_route(attempt.route, attempt.form);
    const auto is_same = [&](const Loss& line) {
      return line.architecture == recipe.architecture && line.route == name;
    };
    if (std::ranges::any_of(lines, is_same)) continue;
    const bool forced_out =
        policy.form && (attempt.form != *policy.form || attempt.route == Route::prelinked);
    const std::string reason =
        forced_out ? "another form was asked for" : "usable, but ranks lower";
    lines.push_back({recipe.architecture, name, ErrorCode::no_route,
                     attempt.obstacle.empty() ? reason : attempt.obstacle});
  }
  for (const Architecture architecture : architectures_of(file.index(), request.kernel)) {
    if (!more_specific(recipe.architecture, architecture)) continue;
    lines.push_back({architecture, "", ErrorCode::no_route,
                     architecture.serves(machine.device)
                         ? "less specific"
                         : "built for " + devices_served(architecture)});
  }
  std::vector<std::vector<std::string>> rows = {
      {"values", describe_values(file, recipe)},
      {"nvJitLink", machine.nvjitlink
                        ? concat(machine.nvjitlink->version.name(), " at ", machine.nvjitlink->path)
                        : "none"},
      {"driver", machine.driver ? "for CUDA " + machine.driver->name() : "not considered"}};
  print(concat(describe_kernel(file.index(), request.kernel), " on ", machine.name, '\n',
               table(rows), '\n', describe_losses(lines), '\n'));
}

void link_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const Request request = request_of(file, arguments);
  const Machine machine = machines_of(file, arguments)[0];
  Policy policy = Policy::from_settings(request.form);
  if (arguments.emit == "ptx") {
    if (policy.form.value_or(Form::lto) != Form::lto)
      throw UsageError(
          "--emit ptx gives the PTX after LTO, so it needs the form lto; `extract` gives the "
          "stored PTX");
    policy.output = Output::ptx;
    policy.use_cache = false;
  }
  const auto start = std::chrono::steady_clock::now();
  const auto [recipe, linked] = link_request(file, request, machine, policy);
  const auto elapsed = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::steady_clock::now() - start);
  warn_of_slower_route(file, recipe, linked.form, linked.losses);
  const bool fell_short = policy.output == Output::cubin && !is_cubin(linked.code);
  if (fell_short && arguments.emit == "cubin") {
    throw Error(ErrorCode::no_route,
                concat("nvJitLink does not know device ", machine.device.name(),
                       ", so only its driver can make a cubin"),
                "Use --emit ptx.");
  }
  make_folders(folder_of(arguments.output), false);
  write_file(arguments.output, linked.code);
  print_diagnostics(concat(
      arguments.output, ": ", counted(linked.code.size(), "byte"), " of ",
      is_cubin(linked.code) ? "cubin" : "PTX", " for sm_", linked.target.name(), ", from sm_",
      recipe.architecture.name(), ' ', describe_route(linked.route, linked.form), ", in ",
      elapsed.count(), " ms",
      fell_short ? "; the device is newer than nvJitLink, so its driver must finish" : "", '\n'));
}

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
  Progress progress(recipes.size());
  for_each_in_parallel(recipes.size(), arguments.jobs, [&](size_t number) {
    const Recipe& recipe = recipes[number];
    const std::string title =
        concat(describe_kernel(index, recipe.kernel), " for sm_", recipe.architecture.name());
    progress.begin(title);
    try {
      trial_link(file, recipe, machine_for(file, recipe.architecture.capability()));
    } catch (const Error& error) {
      throw Error(error.code(),
                  concat(title, " (", describe_values(file, recipe), "): ", error.cause()),
                  error.remedy(), error.log());
    }
  });
  print(concat(arguments.file, ": ", counted(images, "image"), " intact, ",
               counted(recipes.size(), "trial link"), " passed\n"));
}

void cache_warm_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  const DiskCache cache = DiskCache::from_settings();
  if (!cache.obstacle().empty())
    throw Error(ErrorCode::system, "the disk cache is off: " + cache.obstacle());
  std::vector<Request> requests;
  for (std::uint32_t kernel = 0; kernel < file.index().kernels()->size(); ++kernel) {
    if (arguments.kernel.empty() || kernel == find_kernel(file.index(), arguments.kernel))
      add_requests(file, kernel, arguments, requests);
  }
  const std::vector<Machine> machines = machines_of(file, arguments);
  const size_t total = requests.size() * machines.size();
  std::atomic<size_t> linked = 0;
  std::atomic<size_t> lost = 0;
  for (const bool recount : {false, true}) {
    Progress progress(total);
    for_each_in_parallel(total, arguments.jobs, [&](size_t number) {
      const Request& request = requests[number / machines.size()];
      Policy policy = Policy::from_settings(request.form);
      policy.no_link = false;
      policy.use_cache = true;
      policy.dry_run = recount;
      progress.begin(describe_kernel(file.index(), request.kernel));
      const Route route =
          link_request(file, request, machines[number % machines.size()], policy).second.route;
      if (route != Route::cache && route != Route::prelinked) ++(recount ? lost : linked);
    });
  }
  if (lost > 0) {
    throw Error(ErrorCode::system,
                concat(lost.load(), " of ", total, " kernels did not stay in ", cache.folder()),
                "The folder must be writable, KERNPACK_CACHE_SIZE large enough, and nvJitLink must "
                "know the device.");
  }
  print(concat(counted(total, "kernel"), " ready in ", cache.folder(), "; ", linked.load(),
               " newly linked\n"));
}

}  // namespace kernpack::compiler
