#include "generate/stored_calls.hpp"

namespace kernpack::compiler {

using namespace detail;

std::vector<const format::Call*> calls_of(const format::Kernel& kernel) {
  std::vector<const format::Call*> calls = {kernel.call()};
  for (const format::Case* each : *kernel.cases()) calls.push_back(each->call());
  std::erase(calls, nullptr);
  return calls;
}

AxisSet chosen_axes(const format::Kernel& kernel) {
  AxisSet chosen;
  for (const format::Call* call : calls_of(kernel)) {
    for (const format::Chosen* each : items(call->choose())) chosen.insert(each->axis());
  }
  return chosen;
}

}  // namespace kernpack::compiler
