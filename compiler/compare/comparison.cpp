#include "compare/comparison.hpp"

#include <algorithm>
#include <chrono>

#include "code/elf.hpp"
#include "code/symbol_names.hpp"
#include "front_ends/front_end.hpp"
#include "front_ends/nvcc.hpp"
#include "front_ends/nvcc_errors.hpp"
#include "link/routes.hpp"
#include "plan/whole_programs.hpp"
#include "step/native.hpp"
#include "step/ptxas.hpp"
#include "tools/compression.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

class Comparer {
 public:
  Comparer(const Build& build, const Plan& plan, const PackageFile& file, const Request& request,
           Capability device)
      : build_(build),
        plan_(plan),
        file_(file),
        request_(request),
        machine_{device, "device " + device.name(), {}, build.toolkit.nvjitlink()} {}

  Comparison compare() {
    const auto [rules, query] = with_rules(file_, request_);
    const auto all = resolve(rules, query, machine_.device);
    Resolution resolution = *std::ranges::find_if(all, &Resolution::offered);
    Comparison result{request_.kernel, request_.given};
    if (const auto obstacle = obstacle_to_whole(plan_, places_for(resolution))) {
      result.obstacle = *obstacle;
      return result;
    }
    const auto start = Clock::now();
    const auto [recipe, linked] = link_request(file_, request_, machine_, {});
    resolution.architecture = result.architecture = recipe.architecture;
    const std::vector<Place> places = places_for(resolution);
    result.has_slots = places.size() > 1;
    result.route = describe_route(linked.route, linked.form);
    result.chosen = {machine_code(recipe, linked, places[0]), seconds_since(start)};
    result.forms[linked.form] = result.chosen.code;
    for (const Form form : plan_.units[places[0].unit].forms) {
      try {
        if (form != linked.form)
          result.forms[form] =
              machine_code(recipe, obtain(file_, recipe, machine_, {.form = form}), places[0]);
      } catch (const NoRoute&) {
        continue;
      }
    }
    // nvcc builds a family's code for the member's plain target.
    const bool of_family = recipe.architecture.kind == Architecture::Kind::family &&
                           linked.target != recipe.architecture;
    try {
      compile_plainly(places, symbol_in(recipe),
                      of_family ? Architecture{linked.target.number} : linked.target, result);
    } catch (const Failure& failure) {
      const std::string_view message = failure.what();
      result.obstacle = concat("it does not compile as one whole program: ",
                               message.substr(0, message.find('\n')));
    }
    return result;
  }

 private:
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> place_of_kernel() const {
    return plan_.place_of(plan_.manifest->kernels[request_.kernel]);
  }

  [[nodiscard]] std::vector<Place> places_for(const Resolution& resolution) const {
    return places_of(plan_, place_of_kernel().first, resolution);
  }

  [[nodiscard]] std::string symbol_in(const Recipe& recipe) const {
    return at(recipe.variant->entries(), at(file_.index().kernels(), request_.kernel)->member())
        ->symbol()
        ->str();
  }

  [[nodiscard]] MachineCode machine_code_in(const std::string& cubin, const Recipe& recipe) const {
    const std::string symbol = symbol_in(recipe);
    const bool renamed = !read_cubin(cubin).defines(symbol, CubinSymbol::Kind::kernel);
    return read_machine_code(cubin, renamed ? std::string(plain_symbol(symbol)) : symbol);
  }

  /// What the driver would make of PTX is left to the toolkit's assembler.
  [[nodiscard]] MachineCode machine_code(const Recipe& recipe, const Linked& linked,
                                         Place place) const {
    if (is_cubin(linked.code)) return machine_code_in(linked.code, recipe);
    const Options options = effective_options(plan_.units[place.unit], build_.settings);
    std::string unwanted;
    const Outcome outcome = assemble_whole(build_.toolkit, scratch_.path(), ptx_in(linked.code),
                                           linked.target, native_flags(options), unwanted);
    if (!outcome.succeeded)
      throw Error(ErrorCode::link_failed, first_error(outcome.output), "", outcome.output);
    return machine_code_in(outcome.output, recipe);
  }

  void compile_plainly(const std::vector<Place>& places, const std::string& symbol,
                       Architecture target, Comparison& result) const {
    Expansion whole = whole_program(plan_, places);
    const EntrySpec entry = whole.variant.entries[place_of_kernel().second];
    whole.variant.entries = {entry};
    whole.variant.entries[0].constants.clear();
    whole.variant.globals.clear();
    const UnitSpec unit{
        whole.unit, "plain", plan_.manifest->sources, plan_.manifest->namespaces, false,
        false,      {},      {whole.variant}};
    BuildSettings settings = build_.settings;
    settings.launcher.clear();
    Diagnostics diagnostics = build_.manifest;
    Workspace workspace(unit, result.architecture, settings, build_.toolkit,
                        scratch_.path() / "plain", diagnostics);
    Preamble preamble = preamble_of(workspace, sources_in(unit, Language::cuda));
    Clock::time_point start;
    const std::string cubin = until_guessed(preamble, [&] {
      start = Clock::now();
      return compile_plain(workspace, generate_plain(unit, preamble), target);
    });
    result.plain.seconds = seconds_since(start);
    for (const CubinSymbol& each : read_cubin(cubin).symbols) {
      const bool wanted = entry.is_body ? each.name.ends_with(variant_digest(whole.variant))
                                        : source_name(each.name) == source_name(symbol);
      if (!wanted || each.kind != CubinSymbol::Kind::kernel) continue;
      constexpr int level = 19;
      result.plain.code = read_machine_code(cubin, each.name);
      result.plain_stored_bytes = compress(cubin, level).size();
      return;
    }
    workspace.fail(entry.code.at, concat("plain nvcc has no kernel '", source_name(symbol), "'"));
  }

  const Build& build_;
  const Plan& plan_;
  const PackageFile& file_;
  const Request& request_;
  Machine machine_;
  ScratchFolder scratch_;
};

}  // namespace

Comparison compare(const Build& build, const Plan& plan, const PackageFile& file,
                   const Request& request, Capability device) {
  return Comparer(build, plan, file, request, device).compare();
}

Advice advise(const std::vector<Comparison>& comparisons, double tolerance) {
  std::vector<Comparison> compared = comparisons;
  std::erase_if(compared, [](const Comparison& each) { return !each.obstacle.empty(); });
  if (compared.empty()) return {};
  if (std::ranges::all_of(compared,
                          [&](const Comparison& each) { return each.excess() <= tolerance; }))
    return {{}, "Its forms serve as well as plain nvcc."};
  for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
    const auto serves = [&](const Comparison& each) {
      return each.forms.contains(form) &&
             excess_over(each.plain.code, each.forms.at(form)) <= tolerance;
    };
    if (std::ranges::all_of(compared, serves))
      return {{form, Form::native},
              concat("`forms: ", name_of(form), "` would serve better, and so would `native`.")};
  }
  if (std::ranges::none_of(compared, &Comparison::has_slots))
    return {{Form::native}, "`forms: native` would serve better: it is plain nvcc's machine code."};
  const auto has_lto = [](const Comparison& each) { return each.forms.contains(Form::lto); };
  const char* const native =
      "`native` among its `forms`, with `prelink` for the combinations that matter, gives plain "
      "nvcc's machine code.";
  if (std::ranges::any_of(compared, has_lto)) return {{Form::native}, native};
  return {{Form::lto, Form::native}, concat("`lto` would inline its slots. ", native)};
}

}  // namespace kernpack::compiler
