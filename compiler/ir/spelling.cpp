// LLVM 7's spelling of types and constants.
#include "spelling.hpp"

#include <llvm/IR/Operator.h>

namespace kernpack::ir {
namespace {

using namespace llvm;

std::string pointer_suffix(unsigned space) {
  return space == generic_space || space >= tensor_space ? "*"
                                                         : fmt::format(" addrspace({})*", space);
}

std::string real_number(const ConstantFP& value) {
  const APInt bits = value.getValueAPF().bitcastToAPInt();
  if (value.getType()->isBFloatTy()) return std::to_string(bits.getSExtValue());
  if (value.getType()->isHalfTy()) return fmt::format("0xH{:04X}", bits.getZExtValue());
  if (value.getType()->isDoubleTy()) return fmt::format("0x{:016X}", bits.getZExtValue());
  // A float is written as the double of the same value. Converting would quieten a NaN.
  if (value.isNaN()) {
    const uint64_t raw = bits.getZExtValue();
    return fmt::format("0x{:016X}", (raw >> 31) << 63 | 0x7ffULL << 52 | (raw & 0x7fffff) << 29);
  }
  const APFloat widened(static_cast<double>(value.getValueAPF().convertToFloat()));
  return fmt::format("0x{:016X}", widened.bitcastToAPInt().getZExtValue());
}

const DataLayout& data_layout() {
  static const DataLayout layout(nvvm_layout);
  return layout;
}

}  // namespace

std::string in_quotes(StringRef text) {
  std::string result;
  raw_string_ostream stream(result);
  printEscapedString(text, stream);
  return '"' + result + '"';
}

std::string Spelling::struct_body(StructType* record) {
  if (record->isOpaque()) return "opaque";
  std::vector<std::string> fields;
  for (Type* field : record->elements()) fields.push_back(type(field));
  const std::string body = "{ " + join(fields, ", ") + " }";
  return record->isPacked() ? "<" + body + ">" : body;
}

std::string Spelling::type(Type* type) {
  if (type->isPointerTy()) return "i8" + pointer_suffix(type->getPointerAddressSpace());
  if (type->isBFloatTy()) return "i16";
  if (auto* array = dyn_cast<ArrayType>(type)) {
    return fmt::format("[{} x {}]", array->getNumElements(), this->type(array->getElementType()));
  }
  if (auto* vector = dyn_cast<FixedVectorType>(type)) {
    return fmt::format("<{} x {}>", vector->getNumElements(), this->type(vector->getElementType()));
  }
  auto* record = dyn_cast<StructType>(type);
  if (record == nullptr) return type_name(*type);
  if (record->isLiteral()) return struct_body(record);
  if (!record->hasName()) record->setName("struct.unnamed");
  std::string name = "%" + in_quotes(record->getName());
  if (defined_.insert(record).second) {
    const std::string body = struct_body(record);
    definitions_ += fmt::format("{} = type {}\n", name, body);
  }
  return name;
}

std::string Spelling::pointer_to(Type* pointee, unsigned space) {
  return type(pointee) + pointer_suffix(space);
}

std::string Spelling::parameter_type(Type* type, AttributeSet attributes) {
  Type* pointee = attributes.getByValType();
  return pointee != nullptr ? pointer_to(pointee, type->getPointerAddressSpace())
                            : this->type(type);
}

std::string Spelling::function_type(FunctionType* type, AttributeList attributes) {
  std::vector<std::string> parameters;
  for (Type* parameter : type->params()) {
    parameters.push_back(parameter_type(parameter, attributes.getParamAttrs(parameters.size())));
  }
  if (type->isVarArg()) parameters.emplace_back("...");
  return fmt::format("{} ({})", this->type(type->getReturnType()), join(parameters, ", "));
}

// An overloaded intrinsic's name spells its pointers' types too.
std::string Spelling::symbol(const GlobalValue& value) {
  const StringRef name = value.getName();
  if (!name.starts_with("llvm.")) return "@" + name.str();
  if (name.starts_with("llvm.va_") || name.starts_with("llvm.stack")) {
    return "@llvm." + name.split('.').second.split('.').first.str();
  }
  std::vector<std::string> words;
  for (const StringRef word : split(name, '.')) {
    const bool is_pointer = word.size() > 1 && word[0] == 'p' && all_of(word.drop_front(), isDigit);
    words.push_back(word.str() + (is_pointer ? "i8" : ""));
  }
  return "@" + in_quotes(join(words, "."));
}

std::string Spelling::typed_symbol(const GlobalValue& value) {
  const auto* function = dyn_cast<Function>(&value);
  const std::string pointer =
      function != nullptr
          ? function_type(function->getFunctionType(), function->getAttributes()) + "*"
          : pointer_to(value.getValueType(), value.getAddressSpace());
  return pointer + " " + symbol(value);
}

std::string Spelling::aggregate(const Constant& value) {
  Type* whole = value.getType();
  if (const auto* data = dyn_cast<ConstantDataArray>(&value); data != nullptr && data->isString()) {
    return "c" + in_quotes(data->getAsString());
  }
  std::vector<std::string> parts;
  while (const Constant* part = value.getAggregateElement(parts.size())) {
    parts.push_back(typed_constant(*part));
  }
  const std::string list = join(parts, ", ");
  if (whole->isArrayTy()) return "[" + list + "]";
  if (whole->isVectorTy()) return "<" + list + ">";
  return cast<StructType>(whole)->isPacked() ? "<{ " + list + " }>" : "{ " + list + " }";
}

std::string Spelling::expression(const ConstantExpr& value) {
  if (const auto* address = dyn_cast<GEPOperator>(&value)) {
    APInt offset(64, 0);
    if (address->accumulateConstantOffset(data_layout(), offset)) {
      return fmt::format("getelementptr {}(i8, {}, i64 {})",
                         address->isInBounds() ? "inbounds " : "",
                         typed_constant(*value.getOperand(0)), offset.getSExtValue());
    }
    Type* element = address->getSourceElementType();
    const std::string pointer = pointer_to(element, address->getPointerAddressSpace());
    std::string text = fmt::format("{}, {} bitcast ({} to {})", type(element), pointer,
                                   typed_constant(*value.getOperand(0)), pointer);
    for (const Use& index : address->indices())
      text += ", " + typed_constant(*cast<Constant>(index));
    return fmt::format(
        "bitcast ({} getelementptr ({}) to {})",
        pointer_to(address->getResultElementType(), address->getPointerAddressSpace()), text,
        type(value.getType()));
  }
  std::vector<std::string> operands;
  for (const Use& operand : value.operands()) {
    operands.push_back(typed_constant(*cast<Constant>(operand)));
  }
  return fmt::format("{} ({}{})", value.getOpcodeName(), join(operands, ", "),
                     value.isCast() ? " to " + type(value.getType()) : "");
}

std::string Spelling::constant(const Constant& value) {
  Type* own = value.getType();
  if (isa<UndefValue>(value)) return "undef";
  if (const auto* global = dyn_cast<GlobalValue>(&value)) {
    return fmt::format("bitcast ({} to {})", typed_symbol(*global), type(own));
  }
  if (const auto* inner = dyn_cast<ConstantExpr>(&value)) return expression(*inner);
  if (own->isAggregateType() || own->isVectorTy()) {
    if (value.isNullValue()) return "zeroinitializer";
    if (isa<ConstantInt, ConstantFP>(value)) {
      const std::vector<std::string> lanes(cast<FixedVectorType>(own)->getNumElements(),
                                           typed_constant(*value.getSplatValue()));
      return "<" + join(lanes, ", ") + ">";
    }
    return aggregate(value);
  }
  if (const auto* integer = dyn_cast<ConstantInt>(&value)) {
    return toString(integer->getValue(), 10, /*Signed=*/!own->isIntegerTy(1));
  }
  if (const auto* real = dyn_cast<ConstantFP>(&value)) return real_number(*real);
  if (isa<ConstantPointerNull>(value)) return "null";
  std::string text;
  raw_string_ostream(text) << value;
  throw std::runtime_error(fmt::format("the constant '{}' is not supported", text));
}

std::string Spelling::typed_constant(const Constant& value) {
  return type(value.getType()) + " " + constant(value);
}

}  // namespace kernpack::ir
