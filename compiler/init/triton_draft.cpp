#include "init/triton_draft.hpp"

#include <algorithm>

#include "front_ends/triton.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

Draft draft_of_triton(const std::string& file, Architecture architecture,
                      const BuildSettings& settings, List& remarks) {
  const ScratchFolder scratch;
  const Json survey = run_triton(settings.python_for_triton(), scratch.path(),
                                 {{"task", "survey"},
                                  {"source", std::filesystem::absolute(file).lexically_normal()},
                                  {"folders", settings.options.include_dirs},
                                  {"device", device_json(architecture)}});
  if (survey.contains("failure")) {
    throw Failure(concat("kernpack: error: ", survey["failure"].get<std::string>(), '\n',
                         survey["output"].get<std::string>()));
  }
  if (survey["kernels"].empty())
    throw Failure(concat("kernpack: error: '", file, "' defines no @triton.jit kernel\n"));
  // Gradients are often called `do`.
  const auto declaration = [](const Json& parameter) {
    const std::string name = parameter[1];
    return concat(parameter[0].get<std::string>(), ' ', name, is_cpp_keyword(name) ? "_" : "");
  };
  Draft draft;
  for (const Json& each : survey["kernels"]) {
    DraftKernel& kernel = draft.kernels.emplace_back(DraftKernel{
        .name = identifier_like(each["name"]),
        .entry = each["name"],
        .signature = concat("void(", join(each["parameters"], ", ", declaration), ')')});
    kernel.triton = {each["constexpr"], each["options"]};
    if (!each["guessed"].empty()) {
      remarks.push_back(concat("Nothing in the file gives '", kernel.name, "' its ",
                               join(each["guessed"].get<List>()), ", so `constexpr` has guesses."));
    }
    if (each["columns"].empty()) continue;
    DraftAxis& axis = draft.axes.emplace_back(DraftAxis{each["axis"], {}, each["columns"]});
    while (axis.values.size() < axis.variables[0].second.size())
      axis.values.push_back(concat('c', axis.values.size()));
    kernel.triton->configurations = axis.name;
  }
  const auto has_arrays = [](const DraftKernel& each) { return contains(*each.signature, "$T*"); };
  if (std::ranges::any_of(draft.kernels, has_arrays))
    draft.axes.insert(draft.axes.begin(), {"type", {"f32"}, {{"T", {"float"}}}});
  remarks.emplace_back("Triton states no types, so each `signature` is a guess. Check it.");
  return draft;
}

}  // namespace kernpack::compiler
