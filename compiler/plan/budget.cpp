#include "plan/budget.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::uint64_t max_steps = 12'000'000;

}  // namespace

void Budget::spend(std::uint64_t steps) {
  spent_ += steps;
  if (spent_ <= max_steps) return;
  diagnostics_.fail(at_,
                    "the manifest is past the limit on planning work: it has too many variants, "
                    "or `exclude` ties too many axes together. Split it into packages");
}

}  // namespace kernpack::compiler
