#include "tuning/space.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "call/candidates.hpp"

namespace kernpack::compiler {

using namespace detail;

Capability capability_in(std::string_view model) {
  return Capability::parse(model.substr(0, model.find(' ')));
}

bool is_title_in(const PackageFile& file, std::string_view title) {
  return title.starts_with(concat(file.name(), '.'));
}

Request request_titled(const PackageFile& file, std::string_view title, bool is_call) {
  const std::string_view name = title.substr(0, title.find(' '));
  std::vector<AxisValue> values;
  for (const std::string_view word : split(title.substr(name.size()), ' '))
    values.emplace_back(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  const std::uint32_t kernel = find_kernel(file.index(), name.substr(name.find('.') + 1));
  Request request = parse_request(file.index(), kernel, values);
  request.is_call = is_call;
  check_request(file, request);
  return request;
}

Space::Space(const PackageFile& package, Request call, const DeviceLimits& limits)
    : file(package), request(std::move(call)), device(limits), plan(file, request, device) {
  std::vector<size_t> known;
  for (size_t i = 0; i < plan.candidates.size(); ++i) {
    const Candidate& own = plan.candidates[i];
    const auto found = std::ranges::find_if(known, [&](size_t other) {
      return plan.candidates[other].architecture == own.architecture &&
             plan.candidates[other].has_requirements_of(own);
    });
    leaders_.push_back(found != known.end() ? *found : i);
    if (leaders_.back() == i) known.push_back(i);
    positions_.emplace(own.id, i);
  }
}

std::optional<size_t> Space::find(VariantId id) const {
  const auto found = positions_.find(id);
  return found != positions_.end() ? std::optional(found->second) : std::nullopt;
}

bool Space::is_hidden(size_t candidate) const {
  const Candidate& own = plan.candidates[candidate];
  for (size_t i = 0; plan.candidates[i].architecture != own.architecture; ++i) {
    const Candidate& other = plan.candidates[i];
    if (other.requirements.empty() || other.has_requirements_of(own)) return true;
  }
  return false;
}

bool Space::may_replace(size_t candidate, size_t usual) const {
  return leader(candidate) >= usual &&
         plan.candidates[candidate].architecture == plan.candidates[usual].architecture;
}

std::vector<size_t> Space::usable(Addresses arguments) const {
  const size_t usual = plan.first_fit(0, arguments);
  std::vector<size_t> all = {usual};
  for (size_t i = usual + 1; i < plan.candidates.size(); ++i) {
    const Candidate& each = plan.candidates[i];
    if (may_replace(i, usual) && each.meets_requirements(arguments) &&
        plan.fits_device(plan.geometry(each, arguments)))
      all.push_back(i);
  }
  return all;
}

std::vector<std::pair<std::string, std::string>> Space::picked(size_t candidate) const {
  const Candidate& own = plan.candidates[candidate];
  Values values(own.values.size(), none);
  for (const format::Chosen* each : items(own.call->choose())) {
    if (request.given.at(each->axis()) == none) values[each->axis()] = own.values[each->axis()];
  }
  return named_values(file.index(), request.kernel, values);
}

std::string Space::describe(size_t candidate) const {
  return join(picked(candidate), " ",
              [](const auto& each) { return each.first + '=' + each.second; });
}

bool Space::are_neighbours(size_t a, size_t b) const {
  const Values& first = plan.candidates[a].values;
  size_t differences = 0;
  for (size_t i = 0; i < first.size(); ++i)
    differences += first[i] != plan.candidates[b].values[i] ? 1 : 0;
  return differences == 1;
}

void Space::require_no_state() const {
  for_each_candidate(file, request, device.capability, [&](const Recipe& recipe, auto&, bool) {
    if (!recipe.stateful && recipe.globals.empty()) return true;
    throw_error(ErrorCode::invalid_argument,
                concat(describe_kernel(file.index(), request.kernel),
                       " keeps state in device variables, of which each variant has its own. A "
                       "table would move its calls between them"),
                "Pass the state as an argument.");
  });
}

}  // namespace kernpack::compiler
