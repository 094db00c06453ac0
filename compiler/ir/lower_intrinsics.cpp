// Sorts intrinsics into those that libNVVM reads, hints, plain IR, and work for the back end.
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "lowering.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

// The name without `llvm.` and without type suffixes.
StringRef base_name(const CallInst& call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  const StringRef name = id == Intrinsic::not_intrinsic ? call.getCalledFunction()->getName()
                                                        : Intrinsic::getBaseName(id);
  return name.split('.').second;
}

bool is_machine_integer(const Type* type) {
  return type->isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, type->getIntegerBitWidth());
}

// What libNVVM reads in both of its dialects, and optimises better than it would inline PTX.
bool is_native(const CallInst& call) {
  StringRef name = base_name(call);
  // Only libNVVM can judge a name that LLVM does not know; the compiled PTX is checked for it.
  if (call.getIntrinsicID() == Intrinsic::not_intrinsic) return true;
  if (name.consume_front("nvvm.read.ptx.sreg.")) {
    return !name.ends_with(".w") &&
           is_contained({"tid", "ntid", "ctaid", "nctaid", "warpsize", "laneid"},
                        name.split('.').first);
  }
  if (name == "fma") {
    const Type* type = call.getType();
    return type->isFloatTy() || type->isDoubleTy() || type->isHalfTy();
  }
  if (name.ends_with(".with.overflow") ||
      is_contained({"ctpop", "ctlz", "cttz", "bswap", "bitreverse"}, name)) {
    return is_machine_integer(call.getArgOperand(0)->getType());
  }
  if (name == "assume") return !call.hasOperandBundles();
  if (is_contained({"memcpy", "memmove", "memset"}, name)) {
    return none_of(call.args(), [](const Use& use) {
      return use->getType()->isPointerTy() &&
             use->getType()->getPointerAddressSpace() > local_space;
    });
  }
  return is_contained({"trap", "va_start", "va_end", "va_copy", "stacksave", "stackrestore",
                       "nvvm.barrier0", "nvvm.membar.cta", "nvvm.membar.gl", "nvvm.membar.sys"},
                      name);
}

bool is_hint(StringRef name) {
  return name.starts_with("lifetime.") || name.starts_with("dbg.") ||
         name.starts_with("invariant.") ||
         is_contained({"assume", "donothing", "sideeffect", "prefetch", "fake.use", "pseudoprobe",
                       "var.annotation", "codeview.annotation", "experimental.noalias.scope.decl"},
                      name);
}

bool returns_its_operand(StringRef name) {
  return is_contained({"expect", "expect.with.probability", "ssa.copy", "annotation",
                       "ptr.annotation", "launder.invariant.group", "strip.invariant.group"},
                      name);
}

// The back end would call a library for 128 bits, where libNVVM has the plain conversion.
Value* saturate_to_wide_integer(Builder& builder, Value* real, Type* type, bool is_signed) {
  Value* value = builder.CreateFPExt(real, builder.getDoubleTy());
  const unsigned bits = type->getIntegerBitWidth();
  const double limit = std::ldexp(1.0, static_cast<int>(is_signed ? bits - 1 : bits));
  const auto bound = [&](double number) { return ConstantFP::get(value->getType(), number); };
  const APInt least = is_signed ? APInt::getSignedMinValue(bits) : APInt::getZero(bits);
  Value* result = is_signed ? builder.CreateFPToSI(value, type) : builder.CreateFPToUI(value, type);
  result = builder.CreateSelect(builder.CreateFCmpOLE(value, bound(is_signed ? -limit : 0)),
                                builder.getInt(least), result);
  result = builder.CreateSelect(builder.CreateFCmpOGE(value, bound(limit)), builder.getInt(~least),
                                result);
  return builder.CreateSelect(builder.CreateFCmpUNO(value, value), builder.getIntN(bits, 0),
                              result);
}

// Intrinsics that are common in index arithmetic become IR that libNVVM can reason about.
Value* as_plain_ir(Builder& builder, CallInst& call) {
  const auto operand = [&](unsigned index) { return call.getArgOperand(index); };
  const auto choose = [&](CmpInst::Predicate predicate, Value* left, Value* right) {
    return builder.CreateSelect(builder.CreateICmp(predicate, left, right), left, right);
  };
  if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(&call)) {
    return choose(extreme->getPredicate(), operand(0), operand(1));
  }
  switch (call.getIntrinsicID()) {
    case Intrinsic::abs:
      return builder.CreateSelect(builder.CreateIsNeg(operand(0)), builder.CreateNeg(operand(0)),
                                  operand(0));
    case Intrinsic::usub_sat:
      return builder.CreateSub(choose(CmpInst::ICMP_UGT, operand(0), operand(1)), operand(1));
    case Intrinsic::uadd_sat:
      return builder.CreateAdd(choose(CmpInst::ICMP_ULT, operand(0), builder.CreateNot(operand(1))),
                               operand(1));
    case Intrinsic::ptrmask: {
      Value* address = builder.CreatePtrToInt(operand(0), operand(1)->getType());
      return builder.CreatePtrAdd(
          operand(0), builder.CreateSub(builder.CreateAnd(address, operand(1)), address));
    }
    case Intrinsic::fmuladd:  // left apart, so that the fma option decides
      return builder.CreateFAdd(builder.CreateFMul(operand(0), operand(1)), operand(2));
    case Intrinsic::memcpy_inline: {
      const auto& copy = cast<MemTransferInst>(call);
      return builder.CreateMemCpy(operand(0), copy.getDestAlign(), operand(1),
                                  copy.getSourceAlign(), operand(2), copy.isVolatile());
    }
    case Intrinsic::memset_inline: {
      const auto& fill = cast<MemIntrinsic>(call);
      return builder.CreateMemSet(operand(0), operand(1), operand(2), fill.getDestAlign(),
                                  fill.isVolatile());
    }
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
      if (!call.getType()->isIntegerTy(128)) return nullptr;
      return saturate_to_wide_integer(builder, operand(0), call.getType(),
                                      call.getIntrinsicID() == Intrinsic::fptosi_sat);
    case Intrinsic::ubsantrap:
      return call_by_name(builder, "llvm.trap", builder.getVoidTy(), {});
    default:
      return nullptr;
  }
}

// Newer LLVM renames __syncthreads() as it reads it.
bool is_block_barrier(const CallInst& call) {
  if (base_name(call) != "nvvm.barrier.cta.sync.aligned.all") return false;
  const auto* barrier = dyn_cast<ConstantInt>(call.getArgOperand(0));
  return barrier != nullptr && barrier->isZero();
}

// NVVM's shuffle and vote take one of four modes, and libNVVM crashes unless it is a literal.
// Numba passes it through a variable. Once the value is known, three of these branches vanish.
void branch_on_mode(CallInst& call) {
  constexpr unsigned mode_operand = 1;
  constexpr unsigned mode_count = 4;
  if (call.arg_size() <= mode_operand || isa<ConstantInt>(call.getArgOperand(mode_operand))) return;
  BasicBlock* before = call.getParent();
  BasicBlock* after = before->splitBasicBlock(&call);
  before->getTerminator()->eraseFromParent();
  PHINode* result = Builder(&call).CreatePHI(call.getType(), mode_count);
  SwitchInst* choice = nullptr;
  for (unsigned mode = 0; mode < mode_count; ++mode) {
    Builder builder(BasicBlock::Create(call.getContext(), "", before->getParent(), after));
    Instruction* copy = builder.Insert(call.clone());
    copy->setOperand(mode_operand, builder.getInt32(mode));
    builder.CreateBr(after);
    result->addIncoming(copy, copy->getParent());
    if (choice == nullptr) {
      choice = Builder(before).CreateSwitch(call.getArgOperand(mode_operand), copy->getParent());
    } else {
      choice->addCase(builder.getInt32(mode), copy->getParent());
    }
  }
  replace(call, result);
}

void lower(CallInst& call, BackEnd& back_end) {
  const StringRef name = base_name(call);
  Builder builder(&call);
  if (name == "nvvm.shfl.sync.i32" || name == "nvvm.vote.sync") {
    branch_on_mode(call);
  } else if (is_native(call)) {
    return;
  } else if (is_hint(name)) {
    replace(call, call.use_empty() ? nullptr : UndefValue::get(call.getType()));
  } else if (returns_its_operand(name)) {
    replace(call, call.getArgOperand(0));
  } else if (is_block_barrier(call)) {
    replace(call, call_by_name(builder, "llvm.nvvm.barrier0", builder.getVoidTy(), {}));
  } else if (Value* value = as_plain_ir(builder, call)) {
    replace(call, value);
  } else if (call.getCalledFunction()->isTargetIntrinsic() && !name.starts_with("nvvm.")) {
    throw error_at(call, fmt::format("llvm.{} belongs to another processor", name.str()));
  } else if (is_contained({"frameaddress", "returnaddress", "addressofreturnaddress"}, name)) {
    throw error_at(call, fmt::format("llvm.{} has no meaning in PTX", name.str()));
  } else {
    back_end.lower(call);
  }
}

}  // namespace

void fold_target_queries(Module& module, const Target& target, const Options& options) {
  const std::map<StringRef, int> answers = {{"__CUDA_ARCH", target.number * 10},
                                            {"__CUDA_FTZ", options.ftz},
                                            {"__CUDA_PREC_DIV", options.prec_div},
                                            {"__CUDA_PREC_SQRT", options.prec_sqrt}};
  SetVector<Function*> changed;
  for (const char* prefix : {"__nvvm_reflect", "llvm.nvvm.reflect"}) {
    for (CallInst* call : calls_to(module, prefix)) {
      StringRef query;
      if (call->arg_size() != 1 || !getConstantStringInfo(call->getArgOperand(0), query)) {
        throw error_at(*call, "the argument of __nvvm_reflect must be a string literal");
      }
      changed.insert(call->getFunction());
      replaceAndRecursivelySimplify(
          call, ConstantInt::get(call->getType(), answers.contains(query) ? answers.at(query) : 0));
    }
    for (CallInst* unused : calls_to(module, prefix)) unused->eraseFromParent();
  }
  for (Function* function : changed) {
    for (BasicBlock& block : *function) ConstantFoldTerminator(&block);
    removeUnreachableBlocks(*function);
  }
  run_passes(module, "function(lower-constant-intrinsics),globaldce");
}

void lower_intrinsics(Module& module, BackEnd& back_end) {
  run_passes(module, "function(scalarize-masked-mem-intrin)");
  for (CallInst* call : calls_to(module, "llvm.")) lower(*call, back_end);
}

}  // namespace kernpack::ir
