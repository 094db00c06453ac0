#include "plan/budget.hpp"

namespace kernpack::compiler {

using namespace detail;

void Budget::spend(std::uint64_t steps) {
  if (steps > left_) {
    throw std::length_error(
        "the manifest is past the limit on planning work: it has too many variants, or `exclude` "
        "ties too many axes together. Split it into packages");
  }
  left_ -= steps;
}

}  // namespace kernpack::compiler
