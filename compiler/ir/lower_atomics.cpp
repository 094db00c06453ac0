// Lowers atomics to PTX. libNVVM reads only a few of them, and ignores their ordering and scope.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "lowering.hpp"
#include "sources.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

// Splits the block at `instruction` into a loop that `body` fills, returning the value for the
// next round and whether the loop is done.
void build_loop(Instruction& instruction, Value* initial,
                function_ref<std::pair<Value*, Value*>(Builder&, Value*)> body) {
  BasicBlock* before = instruction.getParent();
  BasicBlock* after = before->splitBasicBlock(&instruction);
  BasicBlock* loop = BasicBlock::Create(instruction.getContext(), "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, loop);
  Builder builder(loop);
  builder.SetCurrentDebugLocation(instruction.getDebugLoc());
  PHINode* current = builder.CreatePHI(initial->getType(), 2);
  const auto [next, done] = body(builder, current);
  current->addIncoming(initial, before);
  current->addIncoming(next, loop);
  builder.CreateCondBr(done, after, loop);
}

class AtomicLowering {
 public:
  AtomicLowering(Instruction& instruction, const Target& target)
      : instruction_(instruction), target_(target), builder_(&instruction) {}

  void run() {
    if (target_.number < 70) refuse("needs sm_70 or later");
    if (auto* fence = dyn_cast<FenceInst>(&instruction_)) {
      lower_fence(*fence);
    } else if (auto* load = dyn_cast<LoadInst>(&instruction_)) {
      lower_load(*load);
    } else if (auto* store = dyn_cast<StoreInst>(&instruction_)) {
      lower_store(*store);
    } else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction_)) {
      lower_compare_exchange(*exchange);
    } else {
      lower_update(cast<AtomicRMWInst>(instruction_));
    }
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw error_at(instruction_, fmt::format("atomic {} {}", instruction_.getOpcodeName(), reason));
  }

  // PTX has no scope below a block, and no clusters before sm_90; a wider scope serves.
  [[nodiscard]] std::string scope() const {
    SmallVector<StringRef> names;
    instruction_.getContext().getSyncScopeNames(names);
    const StringRef name = names[*getAtomicSyncScopeID(&instruction_)];
    if (name.empty() || name == "system") return "sys";
    if (name == "device" || name == "agent") return "gpu";
    if (name == "cluster") return target_.number >= 90 ? "cluster" : "gpu";
    if (is_contained({"block", "workgroup", "wavefront", "singlethread"}, name)) return "cta";
    refuse(fmt::format("has the unknown scope '{}'", name.str()));
  }

  // Records the access. Returns false for memory that no other thread can write, which PTX's
  // atomic instructions reject.
  bool locate(Value* pointer, Type* type, Align alignment) {
    bits_ = instruction_.getModule()->getDataLayout().getTypeStoreSizeInBits(type);
    space_ = pointer->getType()->getPointerAddressSpace();
    const Value* object = getUnderlyingObject(pointer);
    if (space_ == generic_space) space_ = object->getType()->getPointerAddressSpace();
    if (isa<AllocaInst>(object) || space_ == local_space || space_ == constant_space) return false;
    if (bits_ > 128) refuse(fmt::format("of {} bits is wider than any GPU supports", bits_));
    if (alignment.value() * 8 < bits_) refuse("is not aligned to its size");
    // libNVVM cannot see into inline PTX to infer the space, so it is named where it is known.
    address_ = builder_.CreateAddrSpaceCast(pointer, builder_.getPtrTy(space_));
    return true;
  }

  // The fence that sequential consistency needs, then `mnemonic` with its qualifiers.
  [[nodiscard]] std::string opcode(const char* mnemonic, AtomicOrdering ordering,
                                   const char* strongest) const {
    const std::map<unsigned, const char*> spaces = {{generic_space, ""},
                                                    {global_space, ".global"},
                                                    {shared_space, ".shared"},
                                                    {cluster_space, ".shared::cluster"}};
    if (!spaces.contains(space_)) refuse(fmt::format("is in address space {}", space_));
    const char* semantics = "relaxed";
    if (isAcquireOrStronger(ordering)) semantics = "acquire";
    if (isReleaseOrStronger(ordering)) semantics = "release";
    if (isAcquireOrStronger(ordering) && isReleaseOrStronger(ordering)) semantics = strongest;
    const bool total = ordering == AtomicOrdering::SequentiallyConsistent;
    return fmt::format("{}{}.{}.{}{}", total ? "fence.sc." + scope() + "; " : "", mnemonic,
                       semantics, scope(), spaces.at(space_));
  }

  Value* as_bits(Value* value) {
    return builder_.CreateBitOrPointerCast(value, builder_.getIntNTy(bits_));
  }

  // Emits `operation` on the address, with `values` after it and the old value as its result.
  Value* emit(const std::string& operation, Type* result, ArrayRef<Value*> values) {
    const bool wide = bits_ == 128;
    unsigned number = 0;
    std::string before = wide ? "{ .reg .b128 wide_<3>; " : "";
    std::string after;
    std::vector<std::string> operands;
    // A 128-bit value travels in two registers and is joined inside the block.
    const auto halves = [&] {
      number += 2;
      return fmt::format("{{${}, ${}}}", number - 2, number - 1);
    };
    if (!result->isVoidTy()) {
      operands.push_back(wide ? "wide_0" : fmt::format("${}", number++));
      if (wide) after = fmt::format(" mov.b128 {}, wide_0;", halves());
    }
    operands.push_back(fmt::format("[${}]", number++));
    SmallVector<Value*> inputs = {address_};
    for (Value* value : values) {
      operands.push_back(wide ? fmt::format("wide_{}", inputs.size())
                              : fmt::format("${}", number++));
      if (wide) before += fmt::format("mov.b128 {}, {}; ", operands.back(), halves());
      inputs.push_back(as_bits(value));
    }
    const std::string text =
        before + operation + " " + join(operands, ", ") + ";" + after + (wide ? " }" : "");
    if (result->isVoidTy()) return emit_ptx(builder_, text, result, inputs, Effects::memory);
    return builder_.CreateBitOrPointerCast(
        emit_ptx(builder_, text, builder_.getIntNTy(bits_), inputs, Effects::memory), result);
  }

  void lower_fence(FenceInst& fence) {
    const bool total = fence.getOrdering() == AtomicOrdering::SequentiallyConsistent;
    // A single-thread fence restrains only the compiler.
    const std::string text = fence.getSyncScopeID() == SyncScope::SingleThread
                                 ? ""
                                 : fmt::format("fence.{}.{};", total ? "sc" : "acq_rel", scope());
    replace(fence, emit_ptx(builder_, text, builder_.getVoidTy(), {}, Effects::memory));
  }

  void lower_load(LoadInst& load) {
    if (!locate(load.getPointerOperand(), load.getType(), load.getAlign())) {
      load.setAtomic(AtomicOrdering::NotAtomic);
      return;
    }
    replace(load, emit(fmt::format("{}.b{}", opcode("ld", load.getOrdering(), "acquire"), bits_),
                       load.getType(), {}));
  }

  void lower_store(StoreInst& store) {
    Value* value = store.getValueOperand();
    if (!locate(store.getPointerOperand(), value->getType(), store.getAlign())) {
      store.setAtomic(AtomicOrdering::NotAtomic);
      return;
    }
    replace(store, emit(fmt::format("{}.b{}", opcode("st", store.getOrdering(), "release"), bits_),
                        builder_.getVoidTy(), value));
  }

  Value* exchange_result(AtomicCmpXchgInst& exchange, Value* old) {
    builder_.SetInsertPoint(&exchange);
    Value* result = builder_.CreateInsertValue(UndefValue::get(exchange.getType()), old, 0);
    return builder_.CreateInsertValue(result,
                                      builder_.CreateICmpEQ(old, exchange.getCompareOperand()), 1);
  }

  void lower_compare_exchange(AtomicCmpXchgInst& exchange) {
    Value* expected = exchange.getCompareOperand();
    if (!locate(exchange.getPointerOperand(), expected->getType(), exchange.getAlign())) {
      lowerAtomicCmpXchgInst(&exchange);
      return;
    }
    if (bits_ == 8) {
      exchange_byte_within_word(exchange);
      return;
    }
    if (bits_ == 128 && target_.number < 90) refuse("of 128 bits needs sm_90 or later");
    const std::string operation =
        fmt::format("{}.cas.b{}", opcode("atom", exchange.getMergedOrdering(), "acq_rel"), bits_);
    Value* old = emit(operation, expected->getType(), {expected, exchange.getNewValOperand()});
    replace(exchange, exchange_result(exchange, old));
  }

  // Retries only while the neighbouring bytes change, so the exchange never fails spuriously.
  void exchange_byte_within_word(AtomicCmpXchgInst& exchange) {
    Type* word = builder_.getInt32Ty();
    Value* offset = builder_.CreateAnd(builder_.CreatePtrToInt(address_, word), 3);
    Value* address = builder_.CreatePtrAdd(address_, builder_.CreateNeg(offset));
    Value* shift = builder_.CreateShl(offset, 3);
    const auto place = [&](Value* byte) {
      return builder_.CreateShl(builder_.CreateZExt(byte, word), shift);
    };
    Value* others = builder_.CreateNot(place(builder_.getInt8(0xff)));
    Value* expected = place(exchange.getCompareOperand());
    Value* desired = place(exchange.getNewValOperand());
    AtomicCmpXchgInst* attempt = nullptr;
    Value* old = nullptr;
    build_loop(exchange, builder_.getInt32(0), [&](Builder& loop, Value* neighbours) {
      attempt = loop.CreateAtomicCmpXchg(address, loop.CreateOr(neighbours, expected),
                                         loop.CreateOr(neighbours, desired), Align(4),
                                         exchange.getSuccessOrdering(),
                                         exchange.getFailureOrdering(), exchange.getSyncScopeID());
      Value* seen = loop.CreateExtractValue(attempt, 0);
      old = loop.CreateTrunc(loop.CreateLShr(seen, shift), loop.getInt8Ty());
      Value* next = loop.CreateAnd(seen, others);
      return std::pair(next, loop.CreateICmpEQ(next, neighbours));
    });
    replace(exchange, exchange_result(exchange, old));
    AtomicLowering(*attempt, target_).run();
  }

  // The PTX operation and type for `update`, or nothing if it needs a loop.
  [[nodiscard]] std::string native_operation(const AtomicRMWInst& update) const {
    using Op = AtomicRMWInst;
    const Type* type = update.getType();
    const Op::BinOp operation = update.getOperation();
    if (operation == Op::FAdd) {
      if (type->isFloatTy() || type->isDoubleTy()) return fmt::format("add.f{}", bits_);
      const char* pair = type->isVectorTy() ? "x2" : "";
      if (bits_ != (type->isVectorTy() ? 32 : 16)) return "";
      if (type->getScalarType()->isHalfTy()) return fmt::format("add.noftz.f16{}", pair);
      const bool native = type->getScalarType()->isBFloatTy() && target_.number >= 90;
      return native ? fmt::format("add.noftz.bf16{}", pair) : "";
    }
    if (operation == Op::Xchg && bits_ == 128 && target_.number >= 90) return "exch.b128";
    if (operation == Op::UIncWrap && bits_ == 32) return "inc.u32";
    if (operation == Op::UDecWrap && bits_ == 32) return "dec.u32";
    const std::map<Op::BinOp, const char*> names = {
        {Op::Xchg, "exch.b"}, {Op::Add, "add.u"}, {Op::Sub, "add.u"}, {Op::And, "and.b"},
        {Op::Or, "or.b"},     {Op::Xor, "xor.b"}, {Op::Max, "max.s"}, {Op::Min, "min.s"},
        {Op::UMax, "max.u"},  {Op::UMin, "min.u"}};
    if (!names.contains(operation) || (bits_ != 32 && bits_ != 64)) return "";
    return names.at(operation) + std::to_string(bits_);
  }

  void lower_update(AtomicRMWInst& update) {
    if (!locate(update.getPointerOperand(), update.getType(), update.getAlign())) {
      lowerAtomicRMWInst(&update);
      return;
    }
    const std::string operation = native_operation(update);
    if (operation.empty()) {
      update_in_loop(update);
      return;
    }
    Value* value = update.getValOperand();
    if (update.getOperation() == AtomicRMWInst::Sub) value = builder_.CreateNeg(value);
    replace(update, emit(opcode("atom", update.getOrdering(), "acq_rel") + "." + operation,
                         update.getType(), value));
  }

  // Compares bits and not values, so that a NaN in memory cannot make it spin.
  void update_in_loop(AtomicRMWInst& update) {
    if (bits_ == 128 && target_.number < 90) refuse("of 128 bits needs sm_90 or later");
    Type* integer = builder_.getIntNTy(bits_);
    LoadInst* first = builder_.CreateAlignedLoad(integer, address_, update.getAlign());
    first->setAtomic(AtomicOrdering::Monotonic, update.getSyncScopeID());
    AtomicCmpXchgInst* attempt = nullptr;
    Value* old = nullptr;
    build_loop(update, first, [&](Builder& loop, Value* bits) {
      old = loop.CreateBitOrPointerCast(bits, update.getType());
      Value* desired =
          buildAtomicRMWValue(update.getOperation(), loop, old, update.getValOperand());
      attempt = loop.CreateAtomicCmpXchg(
          address_, bits, loop.CreateBitOrPointerCast(desired, integer), update.getAlign(),
          update.getOrdering(), AtomicOrdering::Monotonic, update.getSyncScopeID());
      return std::pair(loop.CreateExtractValue(attempt, 0), loop.CreateExtractValue(attempt, 1));
    });
    replace(update, old);
    AtomicLowering(*first, target_).run();
    AtomicLowering(*attempt, target_).run();
  }

  Instruction& instruction_;
  const Target& target_;
  Builder builder_;
  Value* address_ = nullptr;
  unsigned space_ = generic_space;
  unsigned bits_ = 0;
};

void restate_nvvm_atomics(Module& module) {
  for (CallInst* call : calls_to(module, nvvm_atomic_prefix)) {
    const StringRef name = call->getCalledFunction()->getName();
    AtomicRMWInst::BinOp operation = AtomicRMWInst::FAdd;
    if (name.contains(".inc.")) operation = AtomicRMWInst::UIncWrap;
    if (name.contains(".dec.")) operation = AtomicRMWInst::UDecWrap;
    replace(*call,
            Builder(call).CreateAtomicRMW(operation, call->getArgOperand(0), call->getArgOperand(1),
                                          std::nullopt, AtomicOrdering::Monotonic,
                                          module.getContext().getOrInsertSyncScopeID("device")));
  }
}

}  // namespace

void lower_atomics(Module& module, const Target& target) {
  restate_nvvm_atomics(module);
  for (Instruction* instruction : all_instructions(module)) {
    if (instruction->isAtomic()) AtomicLowering(*instruction, target).run();
  }
}

}  // namespace kernpack::ir
