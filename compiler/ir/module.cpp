// Vocabulary that the steps share for reading, editing and blaming a module.
#include "module.hpp"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace kernpack::ir {

using namespace llvm;

std::string source_of(const GlobalValue& value) {
  Attribute source;
  if (const auto* function = dyn_cast<Function>(&value)) {
    source = function->getFnAttribute(source_attribute);
  } else if (const auto* variable = dyn_cast<GlobalVariable>(&value)) {
    source = variable->getAttribute(source_attribute);
  }
  return source.isValid() ? source.getValueAsString().str()
                          : value.getParent()->getModuleIdentifier();
}

bool is_kernel(const Function& function) {
  return function.getCallingConv() == CallingConv::PTX_Kernel;
}

std::string type_name(const Type& type) {
  std::string text;
  raw_string_ostream stream(text);
  type.print(stream, /*IsForDebug=*/false, /*NoDetails=*/true);
  return text;
}

Error error_at(const GlobalValue& value, const std::string& message) {
  return {source_of(value),
          fmt::format("in {} '{}': {}", isa<Function>(value) ? "function" : "variable",
                      demangle(value.getName()), message)};
}

Error error_at(const Instruction& instruction, const std::string& message) {
  const DILocation* location = instruction.getDebugLoc();
  if (location == nullptr) return error_at(*instruction.getFunction(), message);
  return error_at(
      *instruction.getFunction(),
      fmt::format("{} (at {}:{})", message, location->getFilename().str(), location->getLine()));
}

std::vector<Instruction*> all_instructions(Module& module) {
  std::vector<Instruction*> result;
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) result.push_back(&instruction);
  }
  return result;
}

std::vector<CallInst*> calls_to(Module& module, StringRef prefix) {
  std::vector<CallInst*> result;
  for (Instruction* instruction : all_instructions(module)) {
    auto* call = dyn_cast<CallInst>(instruction);
    const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && callee->getName().starts_with(prefix)) result.push_back(call);
  }
  return result;
}

void replace(Instruction& old, Value* replacement) {
  if (replacement != nullptr && !old.getType()->isVoidTy()) old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

CallInst* call_by_name(Builder& builder, const std::string& name, Type* result,
                       ArrayRef<Value*> arguments) {
  SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(name, FunctionType::get(result, types, false)), arguments);
}

AllocaInst* temporary(Builder& builder, Type* type, Align alignment) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst* slot = Builder(&entry, entry.begin()).CreateAlloca(type);
  slot->setAlignment(std::max(alignment, slot->getAlign()));
  return slot;
}

// The C interface spares the build PassBuilder.h, the heaviest of LLVM's headers.
void run_passes(Module& module, const char* pipeline) {
  const std::unique_ptr<LLVMOpaquePassBuilderOptions, decltype(&LLVMDisposePassBuilderOptions)>
      options(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  if (LLVMErrorRef error = LLVMRunPasses(wrap(&module), pipeline, nullptr, options.get())) {
    throw Error(module.getModuleIdentifier(), toString(unwrap(error)));
  }
}

}  // namespace kernpack::ir
