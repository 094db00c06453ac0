// Expresses in inline PTX what libNVVM's dialect has no words for.
#include "inline_ptx.hpp"

#include <llvm-c/Target.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Regex.h>
#include <llvm/Target/TargetMachine.h>

#include "writer.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

constexpr const char* operand_marker = "kernpack_operand_";

// Pairs of halves and quads of bytes fill one register, as PTX's packed instructions expect.
bool is_packed(Type* type) { return type->isVectorTy() && type->getPrimitiveSizeInBits() == 32; }

unsigned part_count(Type* type) {
  if (type->isStructTy()) return type->getStructNumElements();
  if (type->isArrayTy()) return type->getArrayNumElements();
  return cast<FixedVectorType>(type)->getNumElements();
}

Type* part_type(Type* type, unsigned index) {
  return type->getContainedType(type->isStructTy() ? index : 0);
}

bool has_parts(Type* type) {
  return type->isAggregateType() || (type->isVectorTy() && !is_packed(type));
}

void register_types(Type* type, SmallVectorImpl<Type*>& registers) {
  if (type->isVoidTy()) return;
  if (has_parts(type)) {
    for (unsigned i = 0; i < part_count(type); ++i) register_types(part_type(type, i), registers);
  } else if (type->isFloatTy() || type->isDoubleTy()) {
    registers.push_back(type);
  } else {
    const uint64_t bits = type->isPointerTy() ? 64 : type->getPrimitiveSizeInBits().getFixedValue();
    registers.append(
        divideCeil(bits, 64),
        Type::getIntNTy(type->getContext(), std::clamp<uint64_t>(PowerOf2Ceil(bits), 16, 64)));
  }
}

void to_registers(Builder& builder, Value* value, SmallVectorImpl<Value*>& registers) {
  Type* type = value->getType();
  if (has_parts(type)) {
    for (unsigned i = 0; i < part_count(type); ++i) {
      to_registers(builder,
                   type->isVectorTy() ? builder.CreateExtractElement(value, i)
                                      : builder.CreateExtractValue(value, i),
                   registers);
    }
  } else if (type->isFloatTy() || type->isDoubleTy()) {
    registers.push_back(value);
  } else if (type->isPointerTy()) {
    registers.push_back(builder.CreatePtrToInt(value, builder.getInt64Ty()));
  } else {
    SmallVector<Type*> types;
    register_types(type, types);
    Value* bits = builder.CreateBitCast(value, builder.getIntNTy(type->getPrimitiveSizeInBits()));
    for (std::size_t i = 0; i < types.size(); ++i) {
      Value* piece = i == 0 ? bits : builder.CreateLShr(bits, 64 * i);
      registers.push_back(builder.CreateZExtOrTrunc(piece, types[i]));
    }
  }
}

// Consumes from the front of `registers`.
Value* from_registers(Builder& builder, Type* type, ArrayRef<Value*>& registers) {
  if (has_parts(type)) {
    Value* whole = UndefValue::get(type);
    for (unsigned i = 0; i < part_count(type); ++i) {
      Value* part = from_registers(builder, part_type(type, i), registers);
      whole = type->isVectorTy() ? builder.CreateInsertElement(whole, part, i)
                                 : builder.CreateInsertValue(whole, part, i);
    }
    return whole;
  }
  SmallVector<Type*> types;
  register_types(type, types);
  const ArrayRef<Value*> pieces = registers.take_front(types.size());
  registers = registers.drop_front(types.size());
  if (pieces.front()->getType() == type) return pieces.front();
  if (type->isPointerTy()) return builder.CreateIntToPtr(pieces.front(), type);
  Type* integer = builder.getIntNTy(type->getPrimitiveSizeInBits());
  Value* bits = builder.CreateZExtOrTrunc(pieces.front(), integer);
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    bits =
        builder.CreateOr(bits, builder.CreateShl(builder.CreateZExt(pieces[i], integer), 64 * i));
  }
  return builder.CreateBitCast(bits, type);
}

std::string constraint_of(const Type* type) {
  if (type->isFloatTy()) return "f";
  if (type->isDoubleTy()) return "d";
  if (type->isIntegerTy(16)) return "h";
  return type->isIntegerTy(32) ? "r" : "l";
}

// The operands that stay in the probe as they are: an intrinsic may insist on a literal.
bool stays_in_probe(const Instruction& instruction, const Use& use) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr) return false;
  return call->isCallee(&use) || isa<ConstantInt>(use) ||
         call->paramHasAttr(call->getArgOperandNo(&use), Attribute::ImmArg);
}

// Builds a function that moves markers into registers, performs `original`, and moves its results
// to other markers. The markers are numbered as emit_ptx numbers its values.
void build_probe(Module& probe, const Instruction& original, bool ftz) {
  LLVMContext& context = probe.getContext();
  Function* function = Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                        GlobalValue::ExternalLinkage, "probe", probe);
  if (ftz) function->addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
  Builder builder(BasicBlock::Create(context, "", function));
  SmallVector<Type*> result_types;
  register_types(original.getType(), result_types);
  std::size_t number = result_types.size();

  Instruction* copy = original.clone();
  copy->setDebugLoc({});
  copy->dropUnknownNonDebugMetadata();
  for (Use& use : copy->operands()) {
    if (stays_in_probe(*copy, use)) continue;
    SmallVector<Type*> types;
    register_types(use->getType(), types);
    SmallVector<Value*> values;
    for (Type* type : types) {
      const std::string text =
          fmt::format("mov.b{} $0, {}{};", type->getScalarSizeInBits(), operand_marker, number++);
      values.push_back(emit_ptx(builder, text, type, {}, Effects::memory));
    }
    ArrayRef<Value*> rest = values;
    use.set(from_registers(builder, use->getType(), rest));
  }
  if (auto* call = dyn_cast<CallInst>(copy)) {
    call->setCalledFunction(
        probe.getOrInsertFunction(call->getCalledFunction()->getName(), call->getFunctionType()));
  }
  builder.Insert(copy);
  SmallVector<Value*> results;
  if (!copy->getType()->isVoidTy()) to_registers(builder, copy, results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::string text = fmt::format(
        "mov.b{} {}{}, $0;", results[i]->getType()->getScalarSizeInBits(), operand_marker, i);
    emit_ptx(builder, text, builder.getVoidTy(), results[i], Effects::memory);
  }
  builder.CreateRetVoid();
}

std::string replace_all(const Regex& pattern, StringRef replacement, std::string text) {
  while (pattern.match(text)) text = pattern.sub(replacement, text);
  return text;
}

// Turns the probe's PTX into a block whose registers and labels cannot hide those around it.
std::optional<std::string> body_as_block(StringRef ptx) {
  static const Regex needs_a_frame("(^|[[:space:]])call[[:space:].]|__local_depot");
  static const Regex register_name("%((p|rs|r|rd|rq|f|fd)[0-9<])");
  static const Regex label("\\$L__");
  static const Regex marker(operand_marker);
  const StringRef body = ptx.split("probe()").second.split('{').second.rsplit('}').first;
  if (body.empty() || needs_a_frame.match(body)) return std::nullopt;
  std::vector<std::string> lines;
  for (const StringRef raw : split(body, '\n')) {
    std::string line = raw.split("//").first.trim().str();
    std::replace(line.begin(), line.end(), '\t', ' ');
    line = replace_all(label, "kernpack_", replace_all(register_name, "kernpack_\\1", line));
    if (!line.empty()) lines.push_back(replace_all(marker, "$", line));
  }
  if (lines.back() == "ret;") lines.pop_back();
  if (is_contained(lines, "ret;")) {
    std::replace(lines.begin(), lines.end(), std::string("ret;"), std::string("bra kernpack_end;"));
    lines.emplace_back("kernpack_end:");
  }
  return "{\n\t" + join(lines, "\n\t") + "\n\t}";
}

// An LLVM older than the toolkit compiles for the newest processor that it knows.
std::unique_ptr<TargetMachine> make_machine(const Target& target, int ptx_version) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
#if LLVM_VERSION_MAJOR >= 21
  const Triple triple(nvvm_triple);
#else
  const std::string triple = nvvm_triple;
#endif
  std::string problem;
  const llvm::Target* nvptx = TargetRegistry::lookupTarget(triple, problem);
  const std::unique_ptr<MCSubtargetInfo> info(nvptx->createMCSubtargetInfo(triple, "", ""));
  std::string processor = "sm_" + target.name();
  for (int number = target.number; number > 0 && !info->isCPUStringValid(processor); --number) {
    processor = "sm_" + std::to_string(number);
  }
  const auto is_known = [&](const std::string& name) {
    return any_of(info->getAllProcessorFeatures(),
                  [&](const SubtargetFeatureKV& feature) { return name == feature.Key; });
  };
  while (ptx_version > 0 && !is_known("ptx" + std::to_string(ptx_version))) --ptx_version;
  return std::unique_ptr<TargetMachine>(nvptx->createTargetMachine(
      triple, processor, "+ptx" + std::to_string(ptx_version), {}, std::nullopt));
}

// The back end reports some unsupported operations as diagnostics and others as fatal errors.
struct FailOnError : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo& info) override {
    if (info.getSeverity() != DS_Error) return true;
    std::string text;
    raw_string_ostream stream(text);
    DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    Activity::fail(text.c_str());
  }
};

Effects effects_of(const Instruction& instruction) {
  if (instruction.mayReadOrWriteMemory() || instruction.mayHaveSideEffects()) {
    return Effects::memory;
  }
  const auto* call = dyn_cast<CallInst>(&instruction);
  // Matrix instructions involve the whole warp, though not every LLVM marks them convergent.
  const bool collective =
      call && (call->isConvergent() || call->getCalledFunction()->getName().contains("mma"));
  return collective ? Effects::memory : Effects::none;
}

std::string construct_name(const Instruction& instruction) {
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    return call->getCalledFunction()->getName().str();
  }
  return fmt::format("{} of {}", instruction.getOpcodeName(),
                     type_name(*instruction.getOperand(0)->getType()));
}

}  // namespace

Value* emit_ptx(Builder& builder, const std::string& text, Type* result, ArrayRef<Value*> operands,
                Effects effects) {
  SmallVector<Type*> outputs;
  register_types(result, outputs);
  SmallVector<Value*> inputs;
  for (Value* operand : operands) to_registers(builder, operand, inputs);

  std::vector<std::string> constraints;
  SmallVector<Type*> input_types;
  for (const Type* type : outputs) constraints.push_back("=" + constraint_of(type));
  for (const Value* input : inputs) {
    input_types.push_back(input->getType());
    constraints.push_back(constraint_of(input->getType()));
  }
  if (effects == Effects::memory) constraints.emplace_back("~{memory}");
  Type* returned = outputs.empty() ? builder.getVoidTy() : outputs.front();
  if (outputs.size() > 1) returned = StructType::get(builder.getContext(), outputs);
  CallInst* call =
      builder.CreateCall(InlineAsm::get(FunctionType::get(returned, input_types, false), text,
                                        join(constraints, ","), effects == Effects::memory),
                         inputs);
  call->setDoesNotThrow();
  effects == Effects::none ? call->setDoesNotAccessMemory() : call->setConvergent();
  if (result->isVoidTy()) return call;

  SmallVector<Value*> values;
  for (unsigned i = 0; i < outputs.size(); ++i) {
    values.push_back(outputs.size() == 1 ? call : builder.CreateExtractValue(call, i));
  }
  ArrayRef<Value*> rest = values;
  return from_registers(builder, result, rest);
}

BackEnd::BackEnd(Target target, const Options& options, int ptx_version)
    : target_(std::move(target)), ftz_(options.ftz), ptx_version_(ptx_version) {}

BackEnd::~BackEnd() = default;

std::string BackEnd::compile(Module& probe) {
  SmallString<1024> ptx;
  raw_svector_ostream stream(ptx);
  legacy::PassManager passes;
  machine_->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
  probe.getContext().setDiagnosticHandler(std::make_unique<FailOnError>());
  passes.run(probe);
  return ptx.str().str();
}

void BackEnd::lower(Instruction& instruction) {
  const std::string refusal =
      fmt::format("{} is not available on sm_{}", construct_name(instruction), target_.name());
  const Activity activity(error_at(instruction, refusal));
  SmallVector<Value*> operands;
  for (const Use& use : instruction.operands()) {
    if (!use->getType()->isSized()) throw error_at(instruction, refusal);
    if (!stays_in_probe(instruction, use)) operands.push_back(use);
  }
  if (machine_ == nullptr) machine_ = make_machine(target_, ptx_version_);
  Module probe("probe", instruction.getContext());
  probe.setTargetTriple(instruction.getModule()->getTargetTriple());
  probe.setDataLayout(machine_->createDataLayout());
  build_probe(probe, instruction, ftz_);

  std::string key;
  raw_string_ostream(key) << probe;
  auto known = ptx_of_probe_.find(key);
  if (known == ptx_of_probe_.end()) {
    const std::optional<std::string> block = body_as_block(compile(probe));
    if (!block) throw error_at(instruction, refusal);
    known = ptx_of_probe_.emplace(key, *block).first;
  }
  Builder builder(&instruction);
  replace(instruction, emit_ptx(builder, known->second, instruction.getType(), operands,
                                effects_of(instruction)));
}

}  // namespace kernpack::ir
