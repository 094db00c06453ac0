#include "step/forwarders.hpp"

#include <algorithm>

#include "front_ends/snippets.hpp"
#include "generate/forwarder.hpp"
#include "step/ir_view.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

bool is_made_of_numbers(const DeviceType& type) {
  return type.kind != DeviceType::Kind::record && type.kind != DeviceType::Kind::unknown &&
         std::ranges::all_of(type.parts, is_made_of_numbers);
}

/// Where the types differ, the linker casts the callee, and unoptimised PTX calls it by its
/// address. `samples` has a forwarder for each of some instances of the slot's function.
bool calls_directly(const Workspace& workspace, const Compiled& code,
                    const std::map<std::string, std::string>& samples) {
  if (samples.empty()) return true;
  std::vector<std::string> fatbins = {code.images.at(Form::lto)};
  for (const auto& [instance, fatbin] : samples) fatbins.push_back(fatbin);
  const PtxModule view = view_of_ir(workspace, fatbins);
  return std::ranges::all_of(samples, [&](const auto& sample) {
    const PtxItem* const function = view.find(sample.first);
    return function != nullptr && !contains(function->body, ".callprototype");
  });
}

}  // namespace

std::optional<Forwarders> compile_forwarders(Workspace& workspace, const Compiled& code) {
  Forwarders forwarders;
  if (!workspace.builds(Form::lto)) return forwarders;
  // Each is an instance of a slot's function, and what it calls.
  std::vector<std::pair<std::string, std::string>> forwarded;
  std::vector<std::string> texts;
  for (const CppSymbols& each : code.variants) {
    for (size_t i = 0; i < each.forwardings.size(); ++i) {
      const auto& [implementation, is_fallback] = each.forwardings[i];
      if (implementation.empty() || is_fallback) continue;
      forwarded.emplace_back(each.code[i], implementation);
      texts.push_back(forwarder_source(*code.listing, each.code[i], implementation));
    }
  }
  std::vector<std::string> fatbins = compile_snippets(workspace, texts);
  std::map<std::string, std::string> samples;
  for (size_t i = 0; i < fatbins.size(); ++i) {
    if (fatbins[i].empty()) return std::nullopt;
    const auto& [instance, implementation] = forwarded[i];
    if (!is_made_of_numbers(code.listing->find(instance)->type))
      samples.emplace(instance, fatbins[i]);
    forwarders[implementation] = std::move(fatbins[i]);
  }
  if (!calls_directly(workspace, code, samples)) return std::nullopt;
  return forwarders;
}

}  // namespace kernpack::compiler
