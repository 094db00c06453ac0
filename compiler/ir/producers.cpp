#include "producers.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/Regex.h>

namespace kernpack::ir {
namespace {

using namespace llvm;

struct ShortPointers {
  StringRef layout;

  [[nodiscard]] bool is_one(const Type& type) const {
    return type.isPointerTy() &&
           layout.contains(fmt::format("p{}:32", type.getPointerAddressSpace()));
  }

  [[nodiscard]] bool are_in(const Type& type) const {
    return is_one(type) || any_of(type.subtypes(), [&](const Type* each) { return are_in(*each); });
  }

  [[nodiscard]] bool are_in_memory(const Instruction& instruction) const {
    if (const auto* slot = dyn_cast<AllocaInst>(&instruction))
      return are_in(*slot->getAllocatedType());
    if (const auto* step = dyn_cast<GEPOperator>(&instruction))
      return are_in(*step->getSourceElementType());
    if (const auto* store = dyn_cast<StoreInst>(&instruction))
      return are_in(*store->getValueOperand()->getType());
    return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction) &&
           are_in(*instruction.getType());
  }

  [[nodiscard]] Type* narrowed(Type* type) const {
    if (!type->isStructTy() || !are_in(*type))
      return is_one(*type) ? Type::getInt32Ty(type->getContext()) : type;
    SmallVector<Type*> members;
    for (Type* each : type->subtypes()) members.push_back(narrowed(each));
    return StructType::get(type->getContext(), members);
  }

  static Value* converted(Builder& builder, Value* value, Type* type) {
    if (value->getType() == type) return value;
    if (type->isPointerTy()) return builder.CreateIntToPtr(value, type);
    if (!type->isStructTy()) return builder.CreatePtrToInt(value, type);
    Value* whole = PoisonValue::get(type);
    for (unsigned i = 0; i < type->getStructNumElements(); ++i) {
      Value* member = builder.CreateExtractValue(value, i);
      whole = builder.CreateInsertValue(
          whole, converted(builder, member, type->getStructElementType(i)), i);
    }
    return whole;
  }

  // Inline PTX goes on having them in registers of 32 bits.
  void narrow(CallInst& call, const InlineAsm& code) const {
    Builder builder(&call);
    SmallVector<Value*> operands;
    SmallVector<Type*> types;
    for (Value* each : call.args()) {
      types.push_back(narrowed(each->getType()));
      operands.push_back(converted(builder, each, types.back()));
    }
    CallInst* other = builder.CreateCall(
        InlineAsm::get(FunctionType::get(narrowed(call.getType()), types, false),
                       code.getAsmString(), code.getConstraintString(), code.hasSideEffects()),
        operands);
    other->setAttributes(
        AttributeList::get(call.getContext(), call.getAttributes().getFnAttrs(), {}, {}));
    replace(call, converted(builder, other, call.getType()));
  }
};

std::optional<int> stated_version(StringRef bytes) {
  std::string producer;
  if (auto written = getBitcodeProducerString({bytes, ""})) {
    producer = *written;
  } else {
    consumeError(written.takeError());
  }
  SmallVector<StringRef> groups;
  const Regex pattern("(^LLVM|\"[^\"]*clang version )([0-9]{1,3})\\.");
  if (!pattern.match(producer.empty() ? bytes : StringRef(producer), &groups)) return std::nullopt;
  return std::stoi(groups[2].str());
}

}  // namespace

void widen_short_pointers(const std::string& source, StringRef layout, Module& module) {
  const ShortPointers pointers{layout};
  const auto refuse = [&](const GlobalValue& where) {
    throw Error(source, fmt::format("'{}' keeps 32-bit pointers in memory; compile it without "
                                    "short pointers, or list its PTX or "
                                    "cubin as the source",
                                    where.getName().str()));
  };
  for (const GlobalVariable& variable : module.globals()) {
    if (pointers.are_in(*variable.getValueType())) refuse(variable);
  }
  for (Instruction* instruction : all_instructions(module)) {
    if (pointers.are_in_memory(*instruction)) refuse(*instruction->getFunction());
    auto* const call = dyn_cast<CallInst>(instruction);
    if (call != nullptr && call->isInlineAsm() && pointers.are_in(*call->getFunctionType()))
      pointers.narrow(*call, *cast<InlineAsm>(call->getCalledOperand()));
  }
}

std::string advice_on_version(StringRef bytes, StringRef rest) {
  // Text need not state its version. These are how LLVM 23 spells floating-point numbers.
  const bool is_newer = stated_version(bytes) > LLVM_VERSION_MAJOR ||
                        Regex("^(f0x|[+-](inf|qnan|s?nan))").match(rest);
  if (!is_newer && !bytes.contains("source_filename")) return "";
  return fmt::format(
      ". {} a newer LLVM than the {} of kernpack-ir. Build kernpack with that LLVM, or list the "
      "PTX "
      "or cubin as the source{}",
      is_newer ? "This is IR from" : "This may be IR from", LLVM_VERSION_MAJOR,
      bytes.contains("producer: \"triton\"") ? ", or the Python with `language: triton`" : "");
}

}  // namespace kernpack::ir
