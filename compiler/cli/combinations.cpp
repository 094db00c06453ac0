#include "cli/combinations.hpp"

#include <algorithm>

namespace kernpack::compiler {
namespace {

using namespace detail;

bool walk(Choices::const_iterator choice, Choices::const_iterator end, Request& request,
          const std::function<bool(const Request&)>& visit) {
  if (choice == end) return visit(request);
  return std::ranges::all_of(choice->second, [&](std::uint32_t value) {
    request.given.at(choice->first) = value;
    return walk(std::next(choice), end, request, visit);
  });
}

}  // namespace

std::vector<std::uint32_t> every_value(const format::Index& index, std::uint32_t axis) {
  std::vector<std::uint32_t> values(at(index.axes(), axis)->values()->size());
  for (std::uint32_t i = 0; i < values.size(); ++i) values[i] = i;
  return values;
}

void for_each_combination(const Choices& choices, Request request,
                          const std::function<bool(const Request&)>& visit) {
  walk(choices.begin(), choices.end(), request, visit);
}

}  // namespace kernpack::compiler
