// Prints functions and variables as LLVM 7 text, which both of libNVVM's parsers read.
// Attributes, flags and metadata are printed by allow-list, so a newer one is never passed on.
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/Operator.h>

#include "metadata.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

std::string attribute_list(AttributeSet attributes,
                           std::initializer_list<Attribute::AttrKind> allowed) {
  std::string text;
  for (const Attribute::AttrKind kind : allowed) {
    if (attributes.hasAttribute(kind)) text += " " + attributes.getAttribute(kind).getAsString();
  }
  return text;
}

std::string result_attributes(AttributeList attributes) {
  return attribute_list(attributes.getRetAttrs(), {Attribute::ZExt, Attribute::SExt});
}

std::string function_attributes(AttributeList attributes) {
  return attribute_list(
      attributes.getFnAttrs(),
      {Attribute::AlwaysInline, Attribute::NoInline, Attribute::InlineHint, Attribute::Convergent,
       Attribute::NoDuplicate, Attribute::NoReturn, Attribute::NoUnwind, Attribute::Cold});
}

const char* linkage_of(const GlobalValue& value) {
  if (value.isDeclaration()) return isa<Function>(value) ? "" : " external";
  if (value.hasLocalLinkage() || value.hasAvailableExternallyLinkage()) return " internal";
  if (value.hasCommonLinkage() || value.hasWeakAnyLinkage()) return " weak";
  if (value.hasLinkOnceLinkage()) return " linkonce_odr";
  return value.hasWeakODRLinkage() ? " weak_odr" : "";
}

std::string flags_of(const Instruction& instruction) {
  std::string text;
  if (isa<BinaryOperator>(instruction) && isa<OverflowingBinaryOperator>(instruction)) {
    if (instruction.hasNoUnsignedWrap()) text += " nuw";
    if (instruction.hasNoSignedWrap()) text += " nsw";
  } else if (isa<PossiblyExactOperator>(instruction) && instruction.isExact()) {
    text = " exact";
  }
  return text;
}

class Writer {
 public:
  explicit Writer(const Dialect& dialect)
      : dialect_(dialect), metadata_(spelling_, dialect.debug) {}

  std::string write(const Module& module) {
    for (const StringRef line : split(module.getModuleInlineAsm(), '\n')) {
      if (!line.empty()) out_ += "module asm " + in_quotes(line) + "\n";
    }
    for (const GlobalObject& object : module.global_objects()) {
      try {
        isa<Function>(object) ? write_function(cast<Function>(object))
                              : write_variable(cast<GlobalVariable>(object));
      } catch (const std::runtime_error& problem) {
        throw error_at(object, problem.what());
      }
    }
    out_ += "\n";
    if (declares_variables_) {
      out_ += "declare void @llvm.dbg.declare(metadata, metadata, metadata)\n";
      out_ += "declare void @llvm.dbg.value(metadata, metadata, metadata)\n";
    }
    // Without this list, LTO-IR loses every kernel and variable.
    if (!used_.empty()) {
      out_ += fmt::format("@llvm.used = appending global [{} x i8*] [{}], section {}\n",
                          used_.size(), join(used_, ", "), in_quotes("llvm.metadata"));
    }
    const auto& [major, minor, debug_major, debug_minor] = dialect_.version;
    out_ += fmt::format("!nvvm.annotations = !{{{}}}\n!nvvmir.version = !{{{}}}\n",
                        join(annotations_, ", "),
                        metadata_.add(fmt::format("!{{i32 {}, i32 {}, i32 {}, i32 {}}}", major,
                                                  minor, debug_major, debug_minor)));
    out_ += metadata_.finish();
    return fmt::format("target datalayout = {}\ntarget triple = {}\n\n{}\n{}",
                       in_quotes(nvvm_layout), in_quotes(nvvm_triple),
                       spelling_.struct_definitions(), out_);
  }

 private:
  void annotate(const GlobalValue& value, StringRef key, const std::string& operand) {
    annotations_.push_back(metadata_.add(
        fmt::format("!{{{}, !{}, {}}}", spelling_.typed_symbol(value), in_quotes(key), operand)));
  }

  // LLVM keeps launch bounds in attributes, where libNVVM does not look.
  void annotate_from(const GlobalValue& value, AttributeSet attributes) {
    for (const Attribute& attribute : attributes) {
      if (!attribute.isStringAttribute()) continue;
      StringRef key = attribute.getKindAsString();
      const StringRef text = attribute.getValueAsString();
      if (!key.consume_front(annotation_prefix) && !key.consume_front("nvvm.")) continue;
      if (is_contained({"maxntid", "reqntid", "cluster_dim"}, key)) {
        char axis = 'x';
        for (const StringRef size : split(text, ',')) {
          annotate(value, key.str() + (key == "cluster_dim" ? "_" : "") + axis++,
                   "i32 " + size.str());
        }
      } else {
        annotate(value, key == "maxclusterrank" ? "cluster_max_blocks" : key,
                 "i32 " + (text.empty() ? "1" : text.str()));
      }
    }
  }

  void annotate_function(const Function& function) {
    const AttributeList attributes = function.getAttributes();
    std::vector<std::string> grid_constants;
    for (unsigned index = 0; index <= function.arg_size(); ++index) {
      const AttributeSet own = attributes.getAttributes(index);
      if (const MaybeAlign alignment = own.getStackAlignment()) {
        annotate(function, "align", fmt::format("i32 {}", index << 16 | alignment->value()));
      }
      if (own.hasAttribute("nvvm.grid_constant"))
        grid_constants.push_back(fmt::format("i32 {}", index));
    }
    if (!is_kernel(function)) return;
    annotate(function, "kernel", "i32 1");
    annotate_from(function, attributes.getFnAttrs());
    if (!grid_constants.empty()) {
      annotate(function, "grid_constant", metadata_.add("!{" + join(grid_constants, ", ") + "}"));
    }
  }

  void keep(const GlobalValue& value) {
    if (value.isDeclaration() || value.isDiscardableIfUnused()) return;
    const std::string pointer = spelling_.typed_constant(value);
    used_.push_back(value.getAddressSpace() == generic_space
                        ? pointer
                        : fmt::format("i8* addrspacecast ({} to i8*)", pointer));
  }

  void write_variable(const GlobalVariable& variable) {
    const bool is_shared = variable.getAddressSpace() == shared_space;
    out_ += fmt::format("{} ={} addrspace({}){} {} {}", Spelling::symbol(variable),
                        linkage_of(variable), variable.getAddressSpace(),
                        variable.isExternallyInitialized() ? " externally_initialized" : "",
                        variable.isConstant() ? "constant" : "global",
                        spelling_.type(variable.getValueType()));
    if (variable.hasInitializer()) {
      out_ += " " + (is_shared ? "undef" : spelling_.constant(*variable.getInitializer()));
    }
    if (variable.getAlign()) out_ += fmt::format(", align {}", variable.getAlign()->value());
    SmallVector<DIGlobalVariableExpression*> descriptions;
    if (dialect_.debug == DebugLevel::full) variable.getDebugInfo(descriptions);
    if (!descriptions.empty() && !descriptions.front()->getVariable()->getName().empty()) {
      out_ += ", !dbg " + metadata_.reference(descriptions.front());
    }
    out_ += "\n";
    annotate_from(variable, variable.getAttributes());
    if (!is_shared) keep(variable);
  }

  std::string parameter(Type* type, AttributeSet attributes) {
    std::string text = spelling_.parameter_type(type, attributes);
    if (Type* pointee = attributes.getByValType()) {
      text += dialect_.is_modern ? " byval(" + spelling_.type(pointee) + ")" : " byval";
    }
    text += attribute_list(attributes, {Attribute::ZExt, Attribute::SExt});
    if (!type->isPointerTy()) return text;
    return text + attribute_list(attributes, {Attribute::NoAlias, Attribute::ReadOnly,
                                              Attribute::Alignment, Attribute::Dereferenceable});
  }

  void write_function(const Function& function) {
    // The pointer overloads of one intrinsic may share a spelling.
    if (!written_.insert(Spelling::symbol(function)).second) return;
    names_.clear();
    casts_ = 0;
    const AttributeList attributes =
        function.isIntrinsic() ? AttributeList() : function.getAttributes();
    std::vector<std::string> parameters;
    for (const Argument& argument : function.args()) {
      parameters.push_back(fmt::format(
          "{} {}{}", parameter(argument.getType(), attributes.getParamAttrs(argument.getArgNo())),
          name_of(argument), argument.hasByValAttr() ? ".typed" : ""));
    }
    if (function.isVarArg()) parameters.emplace_back("...");
    out_ += fmt::format("\n{}{}{} {} {}({}){}", function.isDeclaration() ? "declare" : "define",
                        linkage_of(function), result_attributes(attributes),
                        spelling_.type(function.getReturnType()), Spelling::symbol(function),
                        join(parameters, ", "), function_attributes(attributes));
    annotate_function(function);
    if (function.isDeclaration()) {
      out_ += "\n";
      return;
    }
    if (is_kernel(function)) keep(function);
    has_lines_ = dialect_.debug != DebugLevel::none && function.getSubprogram() != nullptr;
    if (has_lines_) out_ += " !dbg " + metadata_.reference(function.getSubprogram());
    out_ += " {\n";
    for (const BasicBlock& block : function) {
      out_ += name_of(block).substr(1) + ":\n";
      for (const Argument& argument : function.args()) {
        if (!block.isEntryBlock() || !argument.hasByValAttr()) continue;
        write_untyping(argument, argument.getParamByValType());
      }
      for (const Instruction& instruction : block) write_instruction(instruction);
    }
    out_ += "}\n";
  }

  std::string name_of(const Value& value) {
    if (const auto* constant = dyn_cast<Constant>(&value)) return spelling_.constant(*constant);
    const std::size_t number = names_.try_emplace(&value, names_.size()).first->second;
    return fmt::format("%{}{}", isa<BasicBlock>(value) ? 'b' : 'v', number);
  }

  std::string typed(const Value* value) {
    return spelling_.type(value->getType()) + " " + name_of(*value);
  }

  std::string typed_list(User::const_op_range operands) {
    std::vector<std::string> texts;
    for (const Value* operand : operands) texts.push_back(typed(operand));
    return join(texts, ", ");
  }

  // Casts `pointer` to `type` just before the instruction that is being put together.
  std::string cast_to(const Value* pointer, const std::string& type) {
    std::string name = fmt::format("%c{}", casts_++);
    out_ += fmt::format("  {} = bitcast {} to {}\n", name, typed(pointer), type);
    return name;
  }

  std::string address(const Value* pointer, Type* pointee) {
    const std::string type =
        spelling_.pointer_to(pointee, pointer->getType()->getPointerAddressSpace());
    return type + " " + (pointee->isIntegerTy(8) ? name_of(*pointer) : cast_to(pointer, type));
  }

  // Defines `value` from its `.typed` twin. libNVVM has stack slots in the generic space only.
  void write_untyping(const Value& value, Type* pointee) {
    const unsigned space = value.getType()->getPointerAddressSpace();
    const bool moves = isa<AllocaInst>(value) && space != generic_space;
    out_ += fmt::format("  {0} = {1} {2} {0}.typed to {3}\n", name_of(value),
                        moves ? "addrspacecast" : "bitcast",
                        spelling_.pointer_to(pointee, moves ? generic_space : space),
                        spelling_.type(value.getType()));
  }

  std::string call_text(const CallInst& call) {
    const auto* function = dyn_cast<Function>(call.getCalledOperand());
    const bool is_direct = function && function->getFunctionType() == call.getFunctionType();
    // The callee decides how a direct call passes its arguments; some producers do not repeat it.
    const AttributeList attributes =
        is_direct && !function->isIntrinsic() ? function->getAttributes() : call.getAttributes();
    const std::string type = spelling_.function_type(call.getFunctionType(), attributes);
    std::string callee;
    std::string suffix = attribute_list(call.getAttributes().getFnAttrs(),
                                        {Attribute::Convergent, Attribute::NoUnwind});
    if (const auto* code = dyn_cast<InlineAsm>(call.getCalledOperand())) {
      callee = fmt::format("asm {}{}, {}", code->hasSideEffects() ? "sideeffect " : "",
                           in_quotes(code->getAsmString()), in_quotes(code->getConstraintString()));
      if (call.doesNotAccessMemory()) suffix += " readnone";
    } else {
      callee =
          is_direct ? Spelling::symbol(*function) : cast_to(call.getCalledOperand(), type + "*");
    }
    std::vector<std::string> arguments;
    for (const Value* argument : call.args()) {
      const AttributeSet own = attributes.getParamAttrs(arguments.size());
      const std::string value =
          own.hasAttribute(Attribute::ByVal)
              ? cast_to(argument, spelling_.parameter_type(argument->getType(), own))
              : name_of(*argument);
      arguments.push_back(parameter(argument->getType(), own) + " " + value);
    }
    return fmt::format("call{} {} {}({}){}", result_attributes(attributes), type, callee,
                       join(arguments, ", "), suffix);
  }

  std::optional<std::string> memory_text(const Instruction& instruction) {
    const char* qualifier = instruction.isVolatile() ? "volatile " : "";
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
      return fmt::format("load {}{}, {}, align {}", qualifier, spelling_.type(load->getType()),
                         address(load->getPointerOperand(), load->getType()),
                         load->getAlign().value());
    }
    if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
      const Value* value = store->getValueOperand();
      return fmt::format("store {}{}, {}, align {}", qualifier, typed(value),
                         address(store->getPointerOperand(), value->getType()),
                         store->getAlign().value());
    }
    if (const auto* slot = dyn_cast<AllocaInst>(&instruction)) {
      return fmt::format("alloca {}{}, align {}", spelling_.type(slot->getAllocatedType()),
                         slot->isArrayAllocation() ? ", " + typed(slot->getArraySize()) : "",
                         slot->getAlign().value());
    }
    if (const auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
      Type* element = step->getSourceElementType();
      return fmt::format("getelementptr {}{}, {}{}{}", step->isInBounds() ? "inbounds " : "",
                         spelling_.type(element), address(step->getPointerOperand(), element),
                         step->hasIndices() ? ", " : "", typed_list(step->indices()));
    }
    return std::nullopt;
  }

  std::optional<std::string> control_text(const Instruction& instruction) {
    if (const auto* branch = dyn_cast<BranchInst>(&instruction);
        branch && branch->isConditional()) {
      return fmt::format("br {}, {}, {}", typed(branch->getCondition()),
                         typed(branch->getSuccessor(0)), typed(branch->getSuccessor(1)));
    }
    if (const auto* choice = dyn_cast<SwitchInst>(&instruction)) {
      std::string cases;
      for (const auto& one : choice->cases()) {
        cases += fmt::format(" {}, {}", typed(one.getCaseValue()), typed(one.getCaseSuccessor()));
      }
      return fmt::format("switch {}, {} [{} ]", typed(choice->getCondition()),
                         typed(choice->getDefaultDest()), cases);
    }
    if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
      std::vector<std::string> edges;
      for (const Use& value : phi->incoming_values()) {
        edges.push_back(
            fmt::format("[{}, {}]", name_of(*value), name_of(*phi->getIncomingBlock(value))));
      }
      return fmt::format("phi {} {}", spelling_.type(phi->getType()), join(edges, ", "));
    }
    if (isa<ReturnInst>(instruction) && instruction.getNumOperands() == 0) return "ret void";
    if (const auto* call = dyn_cast<CallInst>(&instruction)) return call_text(*call);
    return std::nullopt;
  }

  std::string value_text(const Instruction& instruction) {
    std::string head = instruction.getOpcodeName() + flags_of(instruction);
    if (const auto* comparison = dyn_cast<CmpInst>(&instruction)) {
      head += " " + CmpInst::getPredicateName(comparison->getPredicate()).str();
    }
    if (isa<BinaryOperator, CmpInst>(instruction)) {
      return fmt::format("{} {}, {}", head, typed(instruction.getOperand(0)),
                         name_of(*instruction.getOperand(1)));
    }
    if (isa<CastInst>(instruction)) {
      if (head == "ptrtoaddr") head = "ptrtoint";
      return fmt::format("{} {} to {}", head, typed(instruction.getOperand(0)),
                         spelling_.type(instruction.getType()));
    }
    std::string text = head + " " + typed_list(instruction.operands());
    ArrayRef<unsigned> indices;
    if (const auto* get = dyn_cast<ExtractValueInst>(&instruction)) indices = get->getIndices();
    if (const auto* put = dyn_cast<InsertValueInst>(&instruction)) indices = put->getIndices();
    for (const unsigned index : indices) text += fmt::format(", {}", index);
    if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
      text += ", " + typed(shuffle->getShuffleMaskForBitcode());
    }
    if (isa<VAArgInst>(instruction)) text += ", " + spelling_.type(instruction.getType());
    return text;
  }

  std::string attachments(const Instruction& instruction) {
    std::string text;
    const auto attach = [&](const char* kind) {
      if (const MDNode* node = instruction.getMetadata(kind)) {
        text += fmt::format(", !{} {}", kind, metadata_.reference(node));
      }
    };
    if (isa<LoadInst>(instruction)) {
      attach("invariant.load");
      if (instruction.getType()->isIntegerTy()) attach("range");
    }
    if (instruction.isTerminator()) attach("llvm.loop");
    if (has_lines_ && instruction.getDebugLoc()) {
      text += ", !dbg " + metadata_.reference(instruction.getDebugLoc().get());
    }
    return text;
  }

  void write_variable_records(const Instruction& instruction) {
    for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange())) {
      const auto expression = MetadataTable::expression(*record.getExpression());
      if (!expression || record.hasArgList() || record.isKillLocation()) continue;
      // ptxas crashes on the location lists that the modern compiler makes of these.
      if (dialect_.is_modern && !record.isDbgDeclare()) continue;
      const Value* value = record.getVariableLocationOp(0);
      std::string location = typed(value);
      // The back end finds a variable's frame slot only through the alloca itself.
      if (const auto* slot = dyn_cast<AllocaInst>(value)) {
        location = fmt::format("{} {}.typed", spelling_.pointer_to(slot->getAllocatedType(), 0),
                               name_of(*slot));
      }
      out_ +=
          fmt::format("  call void @llvm.dbg.{}(metadata {}, metadata {}, metadata {}), !dbg {}\n",
                      record.isDbgDeclare() ? "declare" : "value", location,
                      metadata_.reference(record.getVariable()), *expression,
                      metadata_.reference(record.getDebugLoc().get()));
      declares_variables_ = true;
    }
  }

  void write_instruction(const Instruction& instruction) {
    if (has_lines_ && dialect_.debug == DebugLevel::full) write_variable_records(instruction);
    std::optional<std::string> text = memory_text(instruction);
    if (!text) text = control_text(instruction);
    if (!text) text = value_text(instruction);
    Type* pointee = nullptr;
    if (const auto* slot = dyn_cast<AllocaInst>(&instruction)) pointee = slot->getAllocatedType();
    if (const auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
      pointee = step->getResultElementType();
    }
    out_ += "  ";
    if (!instruction.getType()->isVoidTy()) {
      out_ += name_of(instruction) + (pointee != nullptr ? ".typed = " : " = ");
    }
    out_ += *text + attachments(instruction) + "\n";
    if (pointee != nullptr) write_untyping(instruction, pointee);
  }

  const Dialect& dialect_;
  Spelling spelling_;
  MetadataTable metadata_;
  std::string out_;
  std::vector<std::string> annotations_;
  std::vector<std::string> used_;
  StringSet<> written_;
  bool declares_variables_ = false;
  // Of the function that is being written.
  DenseMap<const Value*, std::size_t> names_;
  unsigned casts_ = 0;
  bool has_lines_ = false;
};

}  // namespace

std::string write_module(const Module& module, const Dialect& dialect) {
  return Writer(dialect).write(module);
}

}  // namespace kernpack::ir
