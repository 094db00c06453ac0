// Gives generated code the debug locations that inlining needs.
#include <llvm/IR/DIBuilder.h>

#include "lowering.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

void adopt_callee_subprogram(Function& function, const DISubprogram& callee) {
  DIBuilder builder(*function.getParent(), false, callee.getUnit());
  function.setSubprogram(builder.createFunction(
      callee.getFile(), function.getName(), function.getName(), callee.getFile(), callee.getLine(),
      builder.createSubroutineType(builder.getOrCreateTypeArray({})), callee.getLine(),
      DINode::FlagArtificial, DISubprogram::SPFlagDefinition));
  builder.finalizeSubprogram(function.getSubprogram());
}

}  // namespace

void complete_locations(Module& module) {
  for (bool changed = true; changed;) {
    changed = false;
    for (CallInst* call : calls_to(module, "")) {
      const DISubprogram* callee = call->getCalledFunction()->getSubprogram();
      if (callee != nullptr && callee->isDefinition() && !call->getFunction()->getSubprogram()) {
        adopt_callee_subprogram(*call->getFunction(), *callee);
        changed = true;
      }
    }
  }
  for (CallInst* call : calls_to(module, "")) {
    DISubprogram* scope = call->getFunction()->getSubprogram();
    if (scope != nullptr && !call->getDebugLoc()) {
      call->setDebugLoc(DILocation::get(module.getContext(), scope->getLine(), 0, scope));
    }
  }
}

}  // namespace kernpack::ir
