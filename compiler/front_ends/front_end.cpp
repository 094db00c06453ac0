#include "front_ends/front_end.hpp"

#include <algorithm>

namespace kernpack::compiler {

using namespace detail;

namespace {

struct ForeignLanguage {
  Language language;
  FrontEnd* front_end;
  /// It also takes the unit's sources of this language, and links them with its own.
  std::optional<Language> takes = {};
};

constexpr ForeignLanguage foreign_languages[] = {{Language::python, compile_numba, Language::ir},
                                                 {Language::ir, compile_ir},
                                                 {Language::ready_made, read_ready_made}};

}  // namespace

std::vector<Text> sources_in(const UnitSpec& unit, Language language) {
  std::vector<Text> found;
  for (const auto* sources : {&unit.shared_sources, &unit.sources}) {
    std::ranges::copy_if(*sources, std::back_inserter(found),
                         [&](const Text& each) { return language_of(each.value) == language; });
  }
  return found;
}

std::vector<Compiled> compile_foreign_sources(Workspace& workspace) {
  std::vector<Compiled> compiled;
  std::vector<Text> left = workspace.unit.sources;
  for (const ForeignLanguage& each : foreign_languages) {
    if (sources_in(workspace.unit, each.language).empty()) continue;
    const auto taken = std::ranges::stable_partition(left, [&](const Text& source) {
      const auto language = language_of(source.value);
      return language != each.language && language != each.takes;
    });
    const Job job{workspace, {taken.begin(), taken.end()}};
    left.erase(taken.begin(), taken.end());
    if (!job.sources.empty()) std::ranges::move(each.front_end(job), std::back_inserter(compiled));
  }
  return compiled;
}

}  // namespace kernpack::compiler
