// LLVM 7's spelling of metadata. Debug information keeps lines, scopes, variables and their types.
#include "metadata.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace kernpack::ir {
namespace {

using namespace llvm;

std::string named(StringRef name) { return "name: " + in_quotes(name); }

// Newer tags and wrappers that only qualify a type give way to that type.
const Metadata* without_newer_wrappers(const Metadata* node) {
  using namespace dwarf;
  if (const auto* derived = dyn_cast_or_null<DIDerivedType>(node)) {
    const bool known =
        is_contained({DW_TAG_typedef, DW_TAG_pointer_type, DW_TAG_reference_type,
                      DW_TAG_rvalue_reference_type, DW_TAG_const_type, DW_TAG_volatile_type,
                      DW_TAG_restrict_type, DW_TAG_member, DW_TAG_inheritance},
                     derived->getTag());
    if (!known) return without_newer_wrappers(derived->getBaseType());
  }
  return node;
}

bool is_spelled_type(const DIType& type) {
  if (const auto* composite = dyn_cast<DICompositeType>(&type)) {
    using namespace dwarf;
    return is_contained({DW_TAG_array_type, DW_TAG_structure_type, DW_TAG_union_type,
                         DW_TAG_class_type, DW_TAG_enumeration_type},
                        composite->getTag());
  }
  return isa<DIBasicType, DIDerivedType, DISubroutineType>(type);
}

bool is_spelled(const MDNode& node) {
  if (const auto* type = dyn_cast<DIType>(&node)) return is_spelled_type(*type);
  if (const auto* subprogram = dyn_cast<DISubprogram>(&node)) return subprogram->isDefinition();
  return isa<MDTuple, DILocation, DIFile, DILexicalBlockBase, DINamespace, DILocalVariable,
             DIGlobalVariable, DIGlobalVariableExpression, DISubrange, DIEnumerator>(node);
}

}  // namespace

std::string MetadataTable::add(std::string text) {
  texts_.push_back(std::move(text));
  return fmt::format("!{}", texts_.size() - 1);
}

std::string MetadataTable::reference(const Metadata* node) {
  node = without_newer_wrappers(node);
  if (const auto* text = dyn_cast_or_null<MDString>(node))
    return "!" + in_quotes(text->getString());
  if (const auto* value = dyn_cast_or_null<ConstantAsMetadata>(node)) {
    return spelling_.typed_constant(*value->getValue());
  }
  const auto* inner = dyn_cast_or_null<MDNode>(node);
  if (inner == nullptr || !is_spelled(*inner)) return "null";
  const auto [entry, is_new] = numbers_.try_emplace(inner, texts_.size());
  if (is_new) {
    texts_.emplace_back();
    pending_.push_back(inner);
    if (isa<DIGlobalVariableExpression>(inner)) {
      variables_.push_back(fmt::format("!{}", entry->second));
    }
  }
  return fmt::format("!{}", entry->second);
}

std::optional<std::string> MetadataTable::expression(const DIExpression& expression) {
  using namespace dwarf;
  std::vector<std::string> words;
  for (const auto& operation : expression.expr_ops()) {
    if (!is_contained<uint64_t>({DW_OP_deref, DW_OP_plus_uconst, DW_OP_constu, DW_OP_swap,
                                 DW_OP_xderef, DW_OP_stack_value, DW_OP_LLVM_fragment},
                                operation.getOp())) {
      return std::nullopt;
    }
    words.push_back(OperationEncodingString(operation.getOp()).str());
    for (unsigned i = 0; i < operation.getNumArgs(); ++i) {
      words.push_back(std::to_string(operation.getArg(i)));
    }
  }
  return "!DIExpression(" + join(words, ", ") + ")";
}

std::string MetadataTable::unit() {
  if (!unit_number_) {
    unit_number_ = texts_.size();
    texts_.emplace_back();
  }
  return fmt::format("!{}", *unit_number_);
}

std::string MetadataTable::tuple_text(const MDNode& node) {
  std::vector<std::string> operands;
  for (const MDOperand& operand : node.operands()) {
    // A loop's node also holds its source range, which would pull debug information in.
    if (!isa_and_nonnull<DILocation>(operand)) operands.push_back(reference(operand));
  }
  return fmt::format("{}!{{{}}}", node.isDistinct() ? "distinct " : "", join(operands, ", "));
}

std::string MetadataTable::type_text(const DIType& type) {
  if (const auto* signature = dyn_cast<DISubroutineType>(&type)) {
    return fmt::format("!DISubroutineType(types: {})", reference(signature->getRawTypeArray()));
  }
  const std::string shared =
      fmt::format("tag: {}, {}, size: {}", static_cast<unsigned>(type.getTag()),
                  named(type.getName()), type.getSizeInBits());
  if (const auto* basic = dyn_cast<DIBasicType>(&type)) {
    return fmt::format("!DIBasicType({}, encoding: {})", shared, basic->getEncoding());
  }
  const std::string place =
      fmt::format("file: {}, line: {}", reference(type.getFile()), type.getLine());
  if (const auto* derived = dyn_cast<DIDerivedType>(&type)) {
    const std::optional<unsigned> space = derived->getDWARFAddressSpace();
    const bool is_pointer = derived->getTag() == dwarf::DW_TAG_pointer_type;
    return fmt::format("!DIDerivedType({}, {}, baseType: {}, offset: {}{})", shared, place,
                       reference(derived->getBaseType()), derived->getOffsetInBits(),
                       space && is_pointer ? fmt::format(", dwarfAddressSpace: {}", *space) : "");
  }
  const auto& composite = cast<DICompositeType>(type);
  std::vector<std::string> elements;
  for (const DINode* element : composite.getElements()) {
    const auto* member = dyn_cast_or_null<DIDerivedType>(element);
    if (member != nullptr ? !member->isStaticMember() && without_newer_wrappers(member) == member
                          : isa_and_nonnull<DISubrange, DIEnumerator>(element)) {
      elements.push_back(reference(element));
    }
  }
  return fmt::format("distinct !DICompositeType({}, {}, baseType: {}, elements: !{{{}}}{})", shared,
                     place, reference(composite.getBaseType()), join(elements, ", "),
                     composite.isForwardDecl() ? ", flags: DIFlagFwdDecl" : "");
}

std::string MetadataTable::node_text(const MDNode& node) {
  if (const auto* type = dyn_cast<DIType>(&node)) return type_text(*type);
  if (const auto* at = dyn_cast<DILocation>(&node)) {
    return fmt::format("{}!DILocation(line: {}, column: {}, scope: {}, inlinedAt: {})",
                       at->isDistinct() ? "distinct " : "", at->getLine(), at->getColumn(),
                       reference(at->getScope()), reference(at->getInlinedAt()));
  }
  if (const auto* file = dyn_cast<DIFile>(&node)) {
    return fmt::format("!DIFile(filename: {}, directory: {})", in_quotes(file->getFilename()),
                       in_quotes(file->getDirectory()));
  }
  if (const auto* function = dyn_cast<DISubprogram>(&node)) {
    if (first_unit_ == nullptr) first_unit_ = function->getUnit();
    const bool typed = level_ == DebugLevel::full && function->getType() != nullptr;
    const std::string file = reference(function->getFile());
    const StringRef linkage = function->getLinkageName();
    return fmt::format(
        "distinct !DISubprogram({}, linkageName: {}, scope: {}, file: {}, line: {}, type: {}, "
        "isLocal: {}, isDefinition: true, scopeLine: {}, unit: {})",
        named(function->getName()), in_quotes(linkage.empty() ? function->getName() : linkage),
        isa_and_nonnull<DINamespace>(function->getScope()) ? reference(function->getScope()) : file,
        file, function->getLine(),
        typed ? reference(function->getType()) : "!DISubroutineType(types: !{})",
        function->isLocalToUnit(), function->getScopeLine(), unit());
  }
  if (const auto* block = dyn_cast<DILexicalBlock>(&node)) {
    return fmt::format("distinct !DILexicalBlock(scope: {}, file: {}, line: {}, column: {})",
                       reference(block->getScope()), reference(block->getFile()), block->getLine(),
                       block->getColumn());
  }
  if (const auto* block = dyn_cast<DILexicalBlockFile>(&node)) {
    return fmt::format("!DILexicalBlockFile(scope: {}, file: {}, discriminator: 0)",
                       reference(block->getScope()), reference(block->getFile()));
  }
  if (const auto* space = dyn_cast<DINamespace>(&node)) {
    return fmt::format("!DINamespace({}, scope: {})", named(space->getName()),
                       reference(dyn_cast_or_null<DINamespace>(space->getScope())));
  }
  if (const auto* local = dyn_cast<DILocalVariable>(&node)) {
    return fmt::format(
        "distinct !DILocalVariable({}, arg: {}, scope: {}, file: {}, line: {}, type: {})",
        named(local->getName()), local->getArg(), reference(local->getScope()),
        reference(local->getFile()), local->getLine(), reference(local->getType()));
  }
  if (const auto* global = dyn_cast<DIGlobalVariable>(&node)) {
    return fmt::format(
        "distinct !DIGlobalVariable({}, scope: {}, file: {}, line: {}, type: {}, isLocal: {}, "
        "isDefinition: true)",
        named(global->getName()), unit(), reference(global->getFile()), global->getLine(),
        reference(global->getType()), global->isLocalToUnit());
  }
  if (const auto* global = dyn_cast<DIGlobalVariableExpression>(&node)) {
    return fmt::format("!DIGlobalVariableExpression(var: {}, expr: !DIExpression())",
                       reference(global->getVariable()));
  }
  if (const auto* range = dyn_cast<DISubrange>(&node)) {
    const auto* count = dyn_cast_if_present<ConstantInt*>(range->getCount());
    return fmt::format("!DISubrange(count: {})", count != nullptr ? count->getSExtValue() : -1);
  }
  if (const auto* choice = dyn_cast<DIEnumerator>(&node)) {
    return fmt::format("!DIEnumerator({}, value: {})", named(choice->getName()),
                       choice->getValue().sextOrTrunc(64).getSExtValue());
  }
  return tuple_text(node);
}

std::string MetadataTable::finish() {
  const auto drain = [&] {
    for (; !pending_.empty(); pending_.pop_front()) {
      std::string text = node_text(*pending_.front());
      texts_[numbers_[pending_.front()]] = std::move(text);
    }
  };
  drain();
  std::string result;
  if (unit_number_) {
    const std::string file = first_unit_ != nullptr
                                 ? reference(first_unit_->getFile())
                                 : add(R"(!DIFile(filename: "<variables>", directory: ""))");
    drain();
    // The debugger understands only C++ on the device, whatever the source's language.
    texts_[*unit_number_] = fmt::format(
        "distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: {}, producer: \"kernpack\", "
        "isOptimized: {}, emissionKind: {}, globals: !{{{}}})",
        file, level_ != DebugLevel::full,
        level_ == DebugLevel::full ? "FullDebug" : "DebugDirectivesOnly", join(variables_, ", "));
    // The flag must merge as nvcc's does, or the two cannot be linked.
    result = fmt::format("!llvm.dbg.cu = !{{{}}}\n!llvm.module.flags = !{{{}}}\n", unit(),
                         add(R"(!{i32 1, !"Debug Info Version", i32 3})"));
  }
  for (std::size_t i = 0; i < texts_.size(); ++i) result += fmt::format("!{} = {}\n", i, texts_[i]);
  return result;
}

}  // namespace kernpack::ir
