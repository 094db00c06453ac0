#include "cli/tune_server.hpp"

#include <iostream>

#include "cli/terminal.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// The request has `sizes`, and for a measurement the position of a `candidate`.
Json answer_search(Tuner& tuner, TuningRun& run, const Json& request) {
  const Space& space = tuner.space();
  auto made = make_problem(space, request.at("sizes"), nullptr, run.method);
  if (!made) space.plan.refuse("at these sizes it launches nothing");
  const Problem& problem = tuner.add(std::move(*made));
  if (!request.contains("candidate")) {
    // All of a small space is likely to be asked for.
    if (problem.usable.size() <= run.budget) {
      for (const size_t each : problem.usable) run.measurer.link_ahead(space, each);
    }
    return {{"usable", problem.usable}};
  }
  const size_t candidate = request["candidate"];
  if (!std::ranges::binary_search(problem.usable, candidate))
    space.plan.refuse("that variant cannot take these sizes");
  // A rival is judged beside the default.
  tuner.screen(problem, problem.usable[0]);
  if (const auto timing = tuner.screen(problem, candidate))
    return {{"time", timing->time}, {"noise", timing->noise}};
  const VariantFault& fault = *tuner.fault_of(candidate);
  return {{"fault", fault.kind}, {"detail", fault.detail}};
}

void print_line(const Json& value) {
  print(value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace

void serve_error(const Error& error) {
  print_line({{"error", error.code()}, {"cause", error.cause()}, {"remedy", error.remedy()}});
}

void serve_measurements(Tuner& tuner, TuningRun& run) {
  Json candidates = Json::array();
  for (size_t i = 0; i < tuner.space().plan.candidates.size(); ++i) {
    Json& values = candidates.emplace_back(Json::array());
    for (const auto& [axis, value] : tuner.space().picked(i)) {
      const format::Index& index = tuner.space().file.index();
      const bool is_label =
          at(index.axes(), find_axis(index, tuner.space().request.kernel, axis))->kind() ==
          format::AxisKind::label;
      values.push_back(Json::array({axis, is_label ? Json(value) : Json::parse(value)}));
    }
  }
  print_line({{"candidates", candidates}});
  for (std::string line; std::getline(std::cin, line);) {
    try {
      print_line(answer_search(tuner, run, Json::parse(line)));
    } catch (const Error& error) {
      serve_error(error);
    }
  }
}

}  // namespace kernpack::compiler
