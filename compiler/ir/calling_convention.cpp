// Bridges between a producer's calling convention and nvcc's.
#include "calling_convention.hpp"

#include <llvm/Support/Regex.h>

namespace kernpack::ir {
namespace {

using namespace llvm;

// How one parameter or result is passed.
struct Passing {
  Type* type = nullptr;
  bool in_memory = false;  // a pointer to it is passed; for a result, as the first argument
  Align alignment;
  AttributeSet attributes;
};

// The result comes first.
using Convention = std::vector<Passing>;

const DataLayout& layout_of(const Function& function) {
  return function.getParent()->getDataLayout();
}

// The C++ name of a struct, without LLVM's prefix and the number that linking may add.
StringRef struct_name(const Type* type) {
  const auto* record = dyn_cast<StructType>(type);
  if (record == nullptr || !record->hasName()) return "";
  StringRef name = record->getName();
  name.consume_front("struct.");
  return name.split('.').first;
}

bool is_half_scalar(const Type* type) {
  return type->is16bitFPTy() || is_contained({"__half", "__nv_bfloat16"}, struct_name(type));
}

// These have copy constructors, so nvcc passes and returns them through memory.
bool is_half_pair(const Type* type) {
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) {
    return vector->getNumElements() == 2 && vector->getElementType()->is16bitFPTy();
  }
  return is_contained({"__half2", "__nv_bfloat162"}, struct_name(type));
}

// IR types do not record alignas, and clang states it for parameters but not for results. So it
// is taken from any parameter of the same type, or from the name of one of CUDA's vector types.
Align alignment_of(Type* type, const Module& module) {
  const DataLayout& layout = module.getDataLayout();
  if (!type->isSized()) return {};
  Align alignment = layout.getABITypeAlign(type);
  if (!type->isStructTy()) return alignment;
  static const Regex vector_type("^(u?(char|short|int|long|longlong)|float|double)[24](_16a)?$");
  if (vector_type.match(struct_name(type))) {
    return Align(std::min<uint64_t>(16, PowerOf2Ceil(layout.getTypeAllocSize(type))));
  }
  for (const Function& function : module) {
    for (const Argument& argument : function.args()) {
      if (argument.hasByValAttr() && argument.getParamByValType() == type) {
        alignment = std::max(alignment, argument.getParamAlign().valueOrOne());
      }
    }
  }
  return alignment;
}

Convention convention_of(const Function& function) {
  const auto describe = [&](Type* type, Type* pointee, AttributeSet attributes) {
    Type* value = pointee != nullptr ? pointee : type;
    MaybeAlign stated = pointee != nullptr ? attributes.getAlignment() : std::nullopt;
    if (!stated) stated = attributes.getStackAlignment();
    return Passing{value, pointee != nullptr,
                   stated ? *stated : alignment_of(value, *function.getParent()), attributes};
  };
  const AttributeList attributes = function.getAttributes();
  Convention result = {describe(function.getReturnType(), nullptr, attributes.getRetAttrs())};
  for (const Argument& argument : function.args()) {
    const AttributeSet own = attributes.getParamAttrs(argument.getArgNo());
    if (argument.getArgNo() == 0 && argument.hasStructRetAttr()) {
      result.front() = describe(argument.getType(), own.getStructRetType(), own);
    } else {
      result.push_back(describe(argument.getType(), own.getByValType(), own));
    }
  }
  return result;
}

// Equal requests get the same type: the linker will not match two of ours with one of nvcc's.
StructType* named_struct(LLVMContext& context, ArrayRef<Type*> fields, StringRef name) {
  for (std::string full = ("struct." + name).str();; full += ".nvcc") {
    StructType* known = StructType::getTypeByName(context, full);
    if (known == nullptr) return StructType::create(context, fields, full);
    if (!known->isPacked() && known->elements() == fields) return known;
  }
}

// nvcc has only unpacked, named structs, and it spells their tail padding as single bytes.
Type* nvcc_field_type(Type* type, const DataLayout& layout) {
  LLVMContext& context = type->getContext();
  if (auto* array = dyn_cast<ArrayType>(type)) {
    return ArrayType::get(nvcc_field_type(array->getElementType(), layout),
                          array->getNumElements());
  }
  if (type->is16bitFPTy()) {
    return named_struct(context, Type::getInt16Ty(context),
                        type->isHalfTy() ? "__half" : "__nv_bfloat16");
  }
  if (type->isIntegerTy(1)) return Type::getInt8Ty(context);
  if (auto* vector = dyn_cast<FixedVectorType>(type)) {
    if (vector->getScalarSizeInBits() == 1) return type;
    const std::vector<Type*> lanes(vector->getNumElements(),
                                   nvcc_field_type(vector->getElementType(), layout));
    return named_struct(context, lanes, "vector");
  }
  auto* record = dyn_cast<StructType>(type);
  if (record == nullptr || record->isPacked()) return type;
  std::vector<Type*> fields;
  uint64_t end = 0;
  for (Type* field : record->elements()) {
    // A vector's alignment is part of the layout, and a struct in its place would lose it.
    fields.push_back(field->isVectorTy() ? field : nvcc_field_type(field, layout));
    end = alignTo(end, layout.getABITypeAlign(field)) + layout.getTypeAllocSize(field);
  }
  fields.insert(fields.end(), layout.getTypeAllocSize(type) - end, Type::getInt8Ty(context));
  if (record->hasName() && equal(fields, record->elements())) return type;
  StructType* result =
      named_struct(context, fields, record->hasName() ? struct_name(type) : "value");
  const bool same_layout =
      equal(layout.getStructLayout(result)->getMemberOffsets().take_front(record->getNumElements()),
            layout.getStructLayout(record)->getMemberOffsets()) &&
      layout.getTypeAllocSize(result) == layout.getTypeAllocSize(type);
  return same_layout ? result : type;
}

Passing nvcc_passing(const Passing& given, const DataLayout& layout) {
  LLVMContext& context = given.type->getContext();
  if (is_half_pair(given.type)) return {given.type, true, Align(4), {}};
  Type* type = nvcc_field_type(given.type, layout);
  if (type->isArrayTy()) type = named_struct(context, type, "array");
  if (type->isPointerTy()) type = PointerType::get(context, generic_space);
  AttrBuilder attributes(context);
  if (given.type->isIntegerTy(1) || given.attributes.hasAttribute(Attribute::ZExt)) {
    attributes.addAttribute(Attribute::ZExt);
  } else if (given.attributes.hasAttribute(Attribute::SExt)) {
    attributes.addAttribute(Attribute::SExt);
  }
  if (type->isStructTy() && given.alignment > layout.getABITypeAlign(type)) {
    attributes.addStackAlignmentAttr(given.alignment);
  }
  return {type, false, given.alignment, AttributeSet::get(context, attributes)};
}

Convention nvcc_convention(const Function& function) {
  Convention result = convention_of(function);
  for (Passing& passing : result) passing = nvcc_passing(passing, layout_of(function));
  return result;
}

Function& declare(const Convention& convention, Function& model) {
  LLVMContext& context = model.getContext();
  const Passing& result = convention.front();
  SmallVector<Type*> types;
  SmallVector<AttributeSet> attributes;
  for (const Passing& passing : drop_begin(convention, result.in_memory ? 0 : 1)) {
    types.push_back(passing.in_memory ? PointerType::get(context, generic_space) : passing.type);
    attributes.push_back(passing.attributes);
  }
  Function* function = Function::Create(
      FunctionType::get(result.in_memory ? Type::getVoidTy(context) : result.type, types, false),
      GlobalValue::ExternalLinkage, "", model.getParent());
  function->setAttributes(AttributeList::get(context, {}, result.attributes, attributes));
  function->addFnAttr(source_attribute, source_of(model));
  if (model.isConvergent()) function->setConvergent();
  return *function;
}

// Re-expresses `value`, which is a pointer if `from` is in memory, as `to` wants it.
Value* convert(Builder& builder, Value* value, const Passing& from, const Passing& to) {
  if (!from.in_memory && !to.in_memory) {
    if (from.type == to.type) return value;
    if (to.type->isIntegerTy(1)) return builder.CreateIsNotNull(value);
    if (from.type->isIntegerTy(1)) return builder.CreateZExt(value, to.type);
    if (to.type->isPointerTy()) return builder.CreateAddrSpaceCast(value, to.type);
  }
  const DataLayout& layout = layout_of(*builder.GetInsertBlock()->getParent());
  const bool from_is_larger = layout.getTypeAllocSize(from.type).getFixedValue() >
                              layout.getTypeAllocSize(to.type).getFixedValue();
  AllocaInst* copy = temporary(builder, from_is_larger ? from.type : to.type,
                               std::max(from.alignment, to.alignment));
  if (from.in_memory) {
    builder.CreateMemCpy(copy, copy->getAlign(), value, from.alignment,
                         layout.getTypeAllocSize(from.type));
  } else {
    builder.CreateAlignedStore(value, copy, copy->getAlign());
  }
  if (to.in_memory) return copy;
  return builder.CreateAlignedLoad(to.type, copy, copy->getAlign());
}

// Gives `caller` a body that passes its arguments on to `callee` and returns the result.
void bridge(Function& caller, const Convention& outer, Function& callee, const Convention& inner) {
  Builder builder(BasicBlock::Create(caller.getContext(), "", &caller));
  const Passing& outer_result = outer.front();
  const Passing& inner_result = inner.front();
  SmallVector<Value*> arguments;
  if (inner_result.in_memory) {
    arguments.push_back(temporary(builder, inner_result.type, inner_result.alignment));
  }
  for (std::size_t i = 1; i < outer.size(); ++i) {
    Argument* argument = caller.getArg(outer_result.in_memory ? i : i - 1);
    arguments.push_back(convert(builder, argument, outer[i], inner[i]));
  }
  CallInst* call = builder.CreateCall(&callee, arguments);
  call->setAttributes(callee.getAttributes().removeFnAttributes(caller.getContext()));
  call->setCallingConv(callee.getCallingConv());
  if (outer_result.type->isVoidTy()) {
    builder.CreateRetVoid();
    return;
  }
  Value* result = convert(builder, inner_result.in_memory ? arguments.front() : call, inner_result,
                          outer_result);
  if (outer_result.in_memory) {
    builder.CreateMemCpy(caller.getArg(0), outer_result.alignment, result, outer_result.alignment,
                         layout_of(caller).getTypeAllocSize(outer_result.type));
    builder.CreateRetVoid();
  } else {
    builder.CreateRet(result);
  }
}

// Frees the name of `function` for the bridge that stands in front of it.
void hide(Function& function) {
  function.setName(function.getName() + "_body");
  function.setLinkage(GlobalValue::InternalLinkage);
  if (!function.hasFnAttribute(Attribute::NoInline)) function.addFnAttr(Attribute::AlwaysInline);
}

}  // namespace

Prototype prototype_of(const Function& function) {
  Prototype result;
  for (const Passing& passing : convention_of(function)) {
    Type* type = passing.type;
    char kind = 's';
    if (type->isVoidTy()) kind = 'v';
    if (type->isIntegerTy()) kind = 'i';
    if (type->isFloatingPointTy() || is_half_scalar(type)) kind = 'f';
    if (type->isPointerTy()) kind = 'p';
    const uint64_t size =
        type->isSized() ? layout_of(function).getTypeAllocSize(type).getFixedValue() : 0;
    result.push_back(kind + std::to_string(size));
  }
  return result;
}

bool follows_nvcc_convention(const Function& function) {
  return function.isVarArg() || all_of(convention_of(function), [&](const Passing& given) {
           return !given.in_memory && !given.type->isAggregateType() && !is_half_pair(given.type) &&
                  nvcc_passing(given, layout_of(function)).type == given.type;
         });
}

Function& export_function(Function& function, const std::string& name) {
  Module& module = *function.getParent();
  const Convention outer = nvcc_convention(function);
  Function& exported = declare(outer, function);
  if (!function.hasLocalLinkage() || function.getName() == name) hide(function);
  if (GlobalValue* holder = module.getNamedValue(name)) {
    auto* other = dyn_cast<Function>(holder);
    if (other == nullptr) throw error_at(*holder, "a function is to be exported under this name");
    if (other->isDeclaration()) {
      // The module calls the slot that it implements.
      const Convention declared = convention_of(*other);
      if (prototype_of(*other) != prototype_of(function)) {
        throw error_at(*other, "it is declared with a type other than its implementation's");
      }
      bridge(*other, declared, exported, outer);
    }
    hide(*other);
  }
  exported.setName(name);
  bridge(exported, outer, function, convention_of(function));
  return exported;
}

void import_function(Function& declaration) {
  const std::string name = declaration.getName().str();
  const Convention inner = nvcc_convention(declaration);
  Function& imported = declare(inner, declaration);
  bridge(declaration, convention_of(declaration), imported, inner);
  hide(declaration);
  imported.setName(name);
}

Function& make_kernel(Function& function) {
  const auto is_narrow = [](const Type* type) {
    return type->isIntegerTy(1) || type->is16bitFPTy();
  };
  const bool is_called = !is_kernel(function) && function.isConstantUsed();
  if (!is_called && none_of(function.getFunctionType()->params(), is_narrow)) {
    function.setCallingConv(CallingConv::PTX_Kernel);
    return function;
  }
  Convention inner = {{function.getReturnType()}};
  Convention outer = inner;
  for (const Argument& argument : function.args()) {
    inner.push_back({argument.getType(), false, Align(),
                     function.getAttributes().getParamAttrs(argument.getArgNo())});
    outer.push_back(is_narrow(argument.getType()) ? nvcc_passing(inner.back(), layout_of(function))
                                                  : inner.back());
  }
  Function& kernel = declare(outer, function);
  kernel.setCallingConv(CallingConv::PTX_Kernel);
  for (const Attribute& attribute : function.getAttributes().getFnAttrs()) {
    if (attribute.isStringAttribute()) kernel.addFnAttr(attribute);
  }
  if (is_kernel(function)) {
    // Nothing else calls a kernel, so its body can work on the launch's own copy of a struct.
    function.replaceAllUsesWith(&kernel);
    function.setCallingConv(CallingConv::C);
    function.removeFnAttr(Attribute::NoInline);
    for (Argument& argument : function.args()) argument.removeAttr(Attribute::ByVal);
  }
  const std::string name = function.getName().str();
  hide(function);
  kernel.setName(name);
  bridge(kernel, outer, function, inner);
  return kernel;
}

}  // namespace kernpack::ir
