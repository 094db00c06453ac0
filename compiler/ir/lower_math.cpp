// Sends floating-point functions to libdevice, as nvcc does for C++.
#include "lowering.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

// Functions of one or two floating-point arguments that libdevice has under their C names.
bool is_unary(StringRef name) {
  return is_contained(
      {"acos", "acosh", "asin",  "asinh", "atan",   "atanh",     "cbrt",  "ceil",  "cos",
       "cosh", "erf",   "erfc",  "exp",   "exp10",  "exp2",      "expm1", "fabs",  "floor",
       "log",  "log10", "log1p", "log2",  "logb",   "nearbyint", "rint",  "round", "sin",
       "sinh", "sqrt",  "tan",   "tanh",  "lgamma", "trunc",     "tgamma"},
      name);
}

bool is_binary(StringRef name) {
  return is_contained({"atan2", "copysign", "fdim", "fmax", "fmin", "fmod", "hypot", "nextafter",
                       "pow", "remainder"},
                      name);
}

// The libdevice function, without prefix or type suffix, that computes an intrinsic.
std::optional<std::string> libdevice_stem(StringRef intrinsic) {
  static const std::map<StringRef, const char*> renamed = {
      {"minnum", "fmin"},    {"maxnum", "fmax"},    {"minimumnum", "fmin"},  {"maximumnum", "fmax"},
      {"roundeven", "rint"}, {"lround", "llround"}, {"llround", "llround"},  {"lrint", "llrint"},
      {"llrint", "llrint"},  {"powi", "powi"},      {"ldexp", "ldexp"},      {"frexp", "frexp"},
      {"sincos", "sincos"},  {"modf", "modf"},      {"sincospi", "sincospi"}};
  if (const auto found = renamed.find(intrinsic); found != renamed.end()) return found->second;
  if (is_unary(intrinsic) || is_binary(intrinsic)) return intrinsic.str();
  return std::nullopt;
}

Value* clamp_to_int(Builder& builder, Value* value) {
  if (value->getType()->getIntegerBitWidth() > 32) {
    const auto limit = [&](int64_t bound) {
      return ConstantInt::getSigned(value->getType(), bound);
    };
    value = builder.CreateBinaryIntrinsic(Intrinsic::smin, value, limit(INT32_MAX));
    value = builder.CreateBinaryIntrinsic(Intrinsic::smax, value, limit(INT32_MIN));
  }
  return builder.CreateSExtOrTrunc(value, builder.getInt32Ty());
}

// Returns one value, or two for the functions that give a second through a pointer.
SmallVector<Value*, 2> call_libdevice(Builder& builder, const std::string& stem,
                                      ArrayRef<Value*> operands) {
  Type* real =
      operands.front()->getType()->isDoubleTy() ? builder.getDoubleTy() : builder.getFloatTy();
  SmallVector<Value*> arguments;
  for (Value* operand : operands) {
    arguments.push_back(operand->getType()->isIntegerTy() ? clamp_to_int(builder, operand)
                                                          : builder.CreateFPExt(operand, real));
  }
  const std::string name = "__nv_" + stem + (real->isFloatTy() ? "f" : "");
  const auto output = [&](Type* type) {
    arguments.push_back(temporary(builder, type, Align()));
    return arguments.back();
  };
  if (stem.starts_with("sincos")) {
    Value* sine = output(real);
    Value* cosine = output(real);
    call_by_name(builder, name, builder.getVoidTy(), arguments);
    return {builder.CreateLoad(real, sine), builder.CreateLoad(real, cosine)};
  }
  if (stem == "frexp" || stem == "modf") {
    Type* type = stem == "frexp" ? builder.getInt32Ty() : real;
    Value* second = output(type);
    return {call_by_name(builder, name, real, arguments), builder.CreateLoad(type, second)};
  }
  return {
      call_by_name(builder, name, stem.starts_with("ll") ? builder.getInt64Ty() : real, arguments)};
}

// Works lane by lane, and computes 16-bit types in float.
void replace_with_libdevice(Instruction& instruction, const std::string& stem,
                            ArrayRef<Value*> operands) {
  Builder builder(&instruction);
  Type* whole = instruction.getType();
  SmallVector<Value*, 2> results;
  for (Type* type : whole->isStructTy() ? whole->subtypes() : ArrayRef(whole)) {
    results.push_back(UndefValue::get(type));
  }
  const auto* vector = dyn_cast<FixedVectorType>(operands.front()->getType());
  for (unsigned lane = 0; lane < (vector != nullptr ? vector->getNumElements() : 1); ++lane) {
    SmallVector<Value*> scalars;
    for (Value* operand : operands) {
      scalars.push_back(
          operand->getType()->isVectorTy() ? builder.CreateExtractElement(operand, lane) : operand);
    }
    const SmallVector<Value*, 2> values = call_libdevice(builder, stem, scalars);
    for (auto [result, value] : zip(results, values)) {
      Type* type = result->getType()->getScalarType();
      Value* scalar = type->isIntegerTy() ? builder.CreateSExtOrTrunc(value, type)
                                          : builder.CreateFPTrunc(value, type);
      result = vector != nullptr ? builder.CreateInsertElement(result, scalar, lane) : scalar;
    }
  }
  Value* replacement = results.front();
  if (whole->isStructTy()) {
    replacement = builder.CreateInsertValue(UndefValue::get(whole), results[0], 0);
    replacement = builder.CreateInsertValue(replacement, results[1], 1);
  }
  replace(instruction, replacement);
}

void lower_math_intrinsics(Module& module) {
  for (CallInst* call : calls_to(module, "llvm.")) {
    if (call->getIntrinsicID() == Intrinsic::not_intrinsic) continue;
    const StringRef name = Intrinsic::getBaseName(call->getIntrinsicID()).split('.').second;
    const std::optional<std::string> stem = libdevice_stem(name);
    if (!stem) continue;
    // These are exact bit operations or single instructions on 16-bit types: the back end's job.
    const bool narrow = call->getType()->getScalarType()->is16bitFPTy();
    if (narrow && is_contained({"fabs", "copysign", "minnum", "maxnum"}, name)) continue;
    replace_with_libdevice(*call, *stem, SmallVector<Value*>(call->args()));
  }
}

// libNVVM computes frem as x - trunc(x / y) * y, which is wrong for large quotients.
void lower_remainders(Module& module) {
  for (Instruction* instruction : all_instructions(module)) {
    if (instruction->getOpcode() == Instruction::FRem) {
      replace_with_libdevice(*instruction, "fmod", SmallVector<Value*>(instruction->operands()));
    }
  }
}

void redirect(Function& function, const std::string& name) {
  function.replaceAllUsesWith(
      function.getParent()->getOrInsertFunction(name, function.getFunctionType()).getCallee());
}

// A GPU has no C library, so an undefined `sinf` of the C type can only mean libdevice's.
void bind_c_library(Module& module) {
  for (Function* function : to_vector(make_pointer_range(module))) {
    Type* type = function->getReturnType();
    StringRef stem = function->getName();
    const bool is_real = type->isDoubleTy() || (type->isFloatTy() && stem.consume_back("f"));
    if (!function->isDeclaration() || !is_real || !(is_unary(stem) || is_binary(stem))) continue;
    const SmallVector<Type*> parameters(is_unary(stem) ? 1 : 2, type);
    if (function->getFunctionType() == FunctionType::get(type, parameters, false)) {
      redirect(*function, "__nv_" + function->getName().str());
    }
  }
}

// The substitutions that nvcc makes for --use_fast_math.
void use_approximations(Module& module) {
  for (const std::string name :
       {"sinf", "cosf", "tanf", "sincosf", "logf", "log2f", "log10f", "expf", "exp10f", "powf"}) {
    if (Function* function = module.getFunction("__nv_" + name)) {
      redirect(*function, "__nv_fast_" + name);
    }
  }
}

}  // namespace

void lower_math(Module& module, const Options& options) {
  lower_math_intrinsics(module);
  lower_remainders(module);
  bind_c_library(module);
  if (options.fastmath) use_approximations(module);
}

}  // namespace kernpack::ir
