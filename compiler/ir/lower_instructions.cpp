// Lowers the instructions and variables that libNVVM lacks, and refuses those that a GPU lacks.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "lowering.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

const Type* unsupported_part(const Type* type) {
  if (type->isFP128Ty() || type->isX86_FP80Ty() || type->isPPC_FP128Ty() || type->isTokenTy() ||
      type->isTargetExtTy() || type->isX86_AMXTy() || isa<ScalableVectorType>(type)) {
    return type;
  }
  if (type->isPointerTy()) {
    const unsigned space = type->getPointerAddressSpace();
    return space == 2 || space > cluster_space ? type : nullptr;
  }
  for (const Type* part : type->subtypes()) {
    if (const Type* found = unsupported_part(part)) return found;
  }
  return nullptr;
}

template <typename Place>
void check_type(const Place& place, const Type* type) {
  if (const Type* part = unsupported_part(type)) {
    throw error_at(place, fmt::format("the type {} is not supported on a GPU", type_name(*part)));
  }
}

void check_instruction(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  const StringRef callee = call != nullptr ? call->getCalledOperand()->getName() : "";
  if (is_contained({"__cxa_throw", "__cxa_rethrow", "_Unwind_RaiseException"}, callee)) {
    throw error_at(instruction, callee.str() + " throws an exception, which a GPU cannot do");
  }
  if (isa<IndirectBrInst, CallBrInst>(instruction)) {
    throw error_at(instruction, fmt::format("{} is not supported", instruction.getOpcodeName()));
  }
  check_type(instruction, instruction.getType());
  for (const Value* operand : instruction.operands()) check_type(instruction, operand->getType());
  if (const auto* slot = dyn_cast<AllocaInst>(&instruction)) {
    check_type(instruction, slot->getAllocatedType());
  }
}

void check_variable(const GlobalVariable& variable) {
  if (variable.getName() == "llvm.global_ctors" || variable.getName() == "llvm.global_dtors") {
    throw error_at(variable, "nothing runs global constructors or destructors on a GPU");
  }
  if (variable.isThreadLocal()) throw error_at(variable, "thread_local is not supported");
  check_type(variable, variable.getValueType());
  const unsigned space = variable.getAddressSpace();
  if (!is_contained({generic_space, global_space, shared_space, constant_space}, space)) {
    throw error_at(variable, fmt::format("a variable cannot be in address space {}", space));
  }
  // Front ends write zero where they mean no initialiser, and LLVM's back end reads it so too.
  if (space == shared_space && variable.hasInitializer() &&
      !isa<UndefValue>(variable.getInitializer()) && !variable.getInitializer()->isNullValue()) {
    throw error_at(variable, "shared memory cannot have an initialiser");
  }
}

bool is_in_newer_space(const Type* type) {
  return type->isPtrOrPtrVectorTy() && type->getPointerAddressSpace() >= tensor_space;
}

bool involves(const Instruction& instruction, function_ref<bool(const Type*)> predicate) {
  return predicate(instruction.getType()) ||
         any_of(instruction.operands(), [&](const Use& use) { return predicate(use->getType()); });
}

bool is_conversion(const Instruction& instruction) {
  return isa<FPExtInst, FPTruncInst, FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst>(instruction);
}

// The writer spells bfloat as i16, and pointers to newer spaces as generic ones. That is right
// for moving such values around, but not for computing with them.
bool needs_back_end(const Instruction& instruction) {
  if (isa<UnaryOperator, BinaryOperator, FCmpInst>(instruction) || is_conversion(instruction)) {
    if (involves(instruction,
                 [](const Type* type) { return type->getScalarType()->isBFloatTy(); })) {
      return true;
    }
  }
  if (isa<LoadInst, StoreInst, AddrSpaceCastInst>(instruction)) {
    return involves(instruction, is_in_newer_space);
  }
  // libNVVM divides and converts 128-bit integers, but crashes on other widths above 64.
  return (instruction.isIntDivRem() || is_conversion(instruction)) &&
         involves(instruction, [](const Type* type) {
           return type->getScalarSizeInBits() > 64 && !type->isIntegerTy(128);
         });
}

bool mentions_newer_space(const Value* value) {
  const auto* expression = dyn_cast<ConstantExpr>(value);
  return expression != nullptr && (is_in_newer_space(expression->getType()) ||
                                   any_of(expression->operands(), mentions_newer_space));
}

// A constant cast to a newer space is real work for the GPU, so it must be an instruction.
void unfold_constants(Instruction& instruction) {
  for (Use& use : instruction.operands()) {
    if (!mentions_newer_space(use)) continue;
    auto* phi = dyn_cast<PHINode>(&instruction);
    Builder builder(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : &instruction);
    Instruction* unfolded = builder.Insert(cast<ConstantExpr>(use)->getAsInstruction());
    use.set(unfolded);
    unfold_constants(*unfolded);
  }
}

void split_vector_address(GetElementPtrInst& address) {
  Builder builder(&address);
  auto* type = cast<FixedVectorType>(address.getType());
  Value* result = UndefValue::get(type);
  for (unsigned lane = 0; lane < type->getNumElements(); ++lane) {
    SmallVector<Value*> operands;
    for (Value* operand : address.operands()) {
      operands.push_back(
          operand->getType()->isVectorTy() ? builder.CreateExtractElement(operand, lane) : operand);
    }
    Value* one = builder.CreateGEP(address.getSourceElementType(), operands.front(),
                                   ArrayRef(operands).drop_front());
    result = builder.CreateInsertElement(result, one, lane);
  }
  replace(address, result);
}

// Passing through inline PTX pins an undefined value to one that the optimiser cannot see.
void lower_freeze(Instruction& freeze, BackEnd& back_end) {
  Value* operand = freeze.getOperand(0);
  if (isa<UndefValue>(operand)) {
    replace(freeze, Constant::getNullValue(freeze.getType()));
  } else if (isGuaranteedNotToBeUndefOrPoison(operand)) {
    replace(freeze, operand);
  } else {
    back_end.lower(freeze);
  }
}

}  // namespace

void remove_unwinding(Module& module) {
  run_passes(module, "function(lower-invoke)");
  for (Function& function : module) {
    if (!function.isDeclaration()) EliminateUnreachableBlocks(function);
    if (function.hasPersonalityFn()) function.setPersonalityFn(nullptr);
    if (!function.isDeclaration() || !function.doesNotReturn()) continue;
    // Rust leaves the functions that report a panic to its precompiled `core` library.
    const std::string name = demangle(function.getName());
    if (!name.starts_with("core::") && name != "abort") continue;
    function.setLinkage(GlobalValue::InternalLinkage);
    Builder builder(BasicBlock::Create(module.getContext(), "", &function));
    call_by_name(builder, "llvm.trap", builder.getVoidTy(), {});
    builder.CreateUnreachable();
  }
  run_passes(module, "globaldce");
}

void refuse_unsupported(Module& module) {
  for (const GlobalIFunc& function : module.ifuncs()) {
    throw error_at(function, "ifunc is not supported");
  }
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    const bool is_empty_list =
        variable.hasAppendingLinkage() && variable.getValueType()->getArrayNumElements() == 0;
    if (is_empty_list || variable.getSection() == "llvm.metadata") {
      variable.replaceAllUsesWith(UndefValue::get(variable.getType()));
      variable.eraseFromParent();
    } else {
      check_variable(variable);
    }
  }
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function)) check_instruction(instruction);
    if (!function.isDeclaration()) check_type(function, function.getFunctionType());
    if (any_of(function, [](const BasicBlock& block) { return block.hasAddressTaken(); })) {
      throw error_at(function, "blockaddress is not supported");
    }
  }
}

void place_variables(Module& module) {
  for (GlobalVariable* variable : to_vector(make_pointer_range(module.globals()))) {
    if (variable->getAddressSpace() != generic_space) continue;
    auto* placed = new GlobalVariable(
        module, variable->getValueType(), variable->isConstant(), variable->getLinkage(),
        variable->hasInitializer() ? variable->getInitializer() : nullptr, "", variable,
        GlobalValue::NotThreadLocal, global_space);
    placed->copyAttributesFrom(variable);
    placed->copyMetadata(variable, 0);
    placed->takeName(variable);
    variable->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(placed, variable->getType()));
    variable->eraseFromParent();
  }
}

void lower_instructions(Module& module, BackEnd& back_end) {
  for (Instruction* instruction : all_instructions(module)) unfold_constants(*instruction);
  for (Instruction* instruction : all_instructions(module)) {
    if (needs_back_end(*instruction)) {
      back_end.lower(*instruction);
    } else if (isa<FreezeInst>(instruction)) {
      lower_freeze(*instruction, back_end);
    } else if (instruction->getOpcode() == Instruction::FNeg) {
      Value* zero = ConstantFP::getNegativeZero(instruction->getType());
      replace(*instruction, Builder(instruction).CreateFSub(zero, instruction->getOperand(0)));
    } else if (isa<GetElementPtrInst>(instruction) && instruction->getType()->isVectorTy()) {
      split_vector_address(cast<GetElementPtrInst>(*instruction));
    }
  }
}

}  // namespace kernpack::ir
