// Parses IR or has Python produce it, evens out what differs between producers, and links it.
#include "sources.hpp"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "files.hpp"
#include "producers.hpp"
#include "python.hpp"
#include "writer.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

// Chooses the layout while parsing, because omitted alignments are filled in from it.
std::optional<std::string> choose_layout(const std::string& source, StringRef triple,
                                         StringRef layout, std::optional<Error>& refusal) {
  if (!triple.empty() && Triple(triple).getArch() != Triple::nvptx64) {
    refusal.emplace(source, fmt::format("the module is for '{}'; compile it for {}", triple.str(),
                                        nvvm_triple));
  }
  for (const char* narrow : {"p:32", "p1:32"}) {
    if (!refusal && layout.contains(narrow)) {
      refusal.emplace(source,
                      "the module has 32-bit pointers to global memory; compile it for nvptx64");
    }
  }
  return nvvm_layout;
}

void shield_nvvm_atomics(std::string& text) {
  const StringRef original = "llvm.nvvm.atomic.load.";
  for (auto at = text.find(original); at != std::string::npos; at = text.find(original, at + 1)) {
    const StringRef before = StringRef(text).take_front(at);
    if (before.ends_with("@") || before.ends_with("@\"")) {
      text.replace(at, original.size(), nvvm_atomic_prefix);
    }
  }
}

void verify(const std::string& source, Module& module, StringRef bytes) {
  std::string report;
  raw_string_ostream stream(report);
  bool broken_debug_info = false;
  if (verifyModule(module, &stream, &broken_debug_info)) {
    throw Error(source,
                "invalid IR: " + StringRef(report).rtrim().str() + advice_on_version(bytes));
  }
  if (broken_debug_info) {
    errs() << source << ": warning: ignoring invalid debug information: "
           << StringRef(report).split('\n').first << "\n";
    StripDebugInfo(module);
  }
}

std::unique_ptr<Module> parse(const std::string& source, std::string bytes, LLVMContext& context) {
  std::optional<Error> refusal;
  std::string own_layout;
  const auto layout = [&](StringRef triple, StringRef given) {
    own_layout = given;
    return choose_layout(source, triple, given, refusal);
  };
  std::unique_ptr<Module> module;
  const ArrayRef<uint8_t> raw = arrayRefFromStringRef(bytes);
  if (raw.size() >= 4 && isBitcode(raw.begin(), raw.end())) {
    auto parsed = parseBitcodeFile({bytes, source}, context, ParserCallbacks(layout));
    if (!parsed)
      throw Error(source, "cannot read the bitcode: " + toString(parsed.takeError()) +
                              advice_on_version(bytes));
    module = std::move(*parsed);
  } else {
    shield_nvvm_atomics(bytes);
    module = std::make_unique<Module>(source, context);
    SourceMgr manager;
    manager.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(bytes, source), {});
    SMDiagnostic problem;
    // Upgrading debug information would abort on an invalid module; verify() reports it instead.
    if (LLParser(bytes, manager, problem, module.get(), nullptr, context).Run(false, layout) &&
        !refusal) {
      throw Error(
          fmt::format("{}:{}:{}", source, problem.getLineNo(), problem.getColumnNo() + 1),
          problem.getMessage().str() +
              advice_on_version(bytes, problem.getLineContents().substr(problem.getColumnNo())));
    }
  }
  if (refusal) throw Error(*refusal);
  verify(source, *module, bytes);
  widen_short_pointers(source, own_layout, *module);
  return module;
}

void absorb_annotation(GlobalObject& object, StringRef key, Metadata* operand) {
  auto* function = dyn_cast<Function>(&object);
  if (const auto* list = dyn_cast_or_null<MDNode>(operand); list && function) {
    if (key != "grid_constant") return;
    for (const MDOperand& position : list->operands()) {
      function->addParamAttr(mdconst::extract<ConstantInt>(position)->getZExtValue() - 1,
                             Attribute::get(object.getContext(), "nvvm.grid_constant"));
    }
    return;
  }
  const auto* number = mdconst::dyn_extract_or_null<ConstantInt>(operand);
  if (number == nullptr) return;
  const uint64_t value = number->getZExtValue();
  const std::string name = annotation_prefix + key.str();
  if (function == nullptr) {
    cast<GlobalVariable>(object).addAttribute(name, std::to_string(value));
  } else if (key == "kernel") {
    if (value != 0) function->setCallingConv(CallingConv::PTX_Kernel);
  } else if (key == "align") {
    function->addAttributeAtIndex(
        value >> 16, Attribute::getWithStackAlignment(object.getContext(), Align(value & 0xffff)));
  } else {
    function->addFnAttr(name, std::to_string(value));
  }
}

// Which annotations LLVM's parser turns into attributes depends on its version. This takes the
// rest, so that they follow their function through linking and renaming.
void absorb_annotations(Module& module) {
  const NamedMDNode* annotations = module.getNamedMetadata("nvvm.annotations");
  if (annotations == nullptr) return;
  for (const MDNode* entry : annotations->operands()) {
    if (entry->getNumOperands() == 0) continue;
    auto* object = mdconst::dyn_extract_or_null<GlobalObject>(entry->getOperand(0));
    for (unsigned i = 1; object != nullptr && i + 1 < entry->getNumOperands(); i += 2) {
      if (const auto* key = dyn_cast_or_null<MDString>(entry->getOperand(i))) {
        absorb_annotation(*object, key->getString(), entry->getOperand(i + 1));
      }
    }
  }
}

// PTX cannot alias across modules or alias data, so a function alias becomes a forwarder.
void resolve_aliases(Module& module) {
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    Constant* replacement = alias.getAliasee();
    if (auto* target = dyn_cast<Function>(replacement); target && !alias.hasLocalLinkage()) {
      auto* forwarder = Function::Create(target->getFunctionType(), alias.getLinkage(), "", module);
      forwarder->copyAttributesFrom(target);
      forwarder->takeName(&alias);
      Builder builder(BasicBlock::Create(module.getContext(), "", forwarder));
      const SmallVector<Value*> arguments(make_pointer_range(forwarder->args()));
      CallInst* call = builder.CreateCall(target, arguments);
      call->setAttributes(target->getAttributes().removeFnAttributes(module.getContext()));
      call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
      replacement = forwarder;
    }
    alias.replaceAllUsesWith(replacement);
    alias.eraseFromParent();
  }
}

void erase_used_lists(Module& module) {
  for (const char* name : {"llvm.used", "llvm.compiler.used"}) {
    if (GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
}

void normalise(const std::string& source, Module& module) {
#if LLVM_VERSION_MAJOR >= 21
  module.setTargetTriple(Triple(nvvm_triple));
#else
  module.setTargetTriple(nvvm_triple);
#endif
  absorb_annotations(module);
  resolve_aliases(module);
  erase_used_lists(module);
  for (NamedMDNode& node : make_early_inc_range(module.named_metadata())) {
    if (node.getName() != "llvm.dbg.cu") node.eraseFromParent();
  }
  for (Function& function : module) {
    if (function.isIntrinsic()) continue;
    function.addFnAttr(source_attribute, source);
    // clang -O0 puts both on everything. The request's options decide on optimisation instead.
    if (function.hasOptNone()) {
      function.removeFnAttr(Attribute::OptimizeNone);
      function.removeFnAttr(Attribute::NoInline);
    }
  }
  for (GlobalVariable& variable : module.globals()) variable.addAttribute(source_attribute, source);

  // The linker skips internal and linkonce definitions that nothing refers to yet, but a later
  // module or a root may name them.
  std::vector<GlobalValue*> definitions;
  for (GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);
    if (!object.isDeclaration() && !object.hasAppendingLinkage()) definitions.push_back(&object);
  }
  appendToCompilerUsed(module, definitions);
}

// Optimisers turn comparisons of slices into calls to these, and a GPU has no C library.
constexpr const char* byte_comparison = R"(
  define linkonce_odr i32 @{}(ptr %left, ptr %right, i64 %size) nounwind {{
  entry:
    br label %check
  check:
    %index = phi i64 [0, %entry], [%next, %compare]
    %at_end = icmp eq i64 %index, %size
    br i1 %at_end, label %done, label %compare
  compare:
    %left_address = getelementptr i8, ptr %left, i64 %index
    %right_address = getelementptr i8, ptr %right, i64 %index
    %left_byte = load i8, ptr %left_address
    %right_byte = load i8, ptr %right_address
    %left_value = zext i8 %left_byte to i32
    %right_value = zext i8 %right_byte to i32
    %difference = sub i32 %left_value, %right_value
    %next = add i64 %index, 1
    %same = icmp eq i32 %difference, 0
    br i1 %same, label %check, label %done
  done:
    %result = phi i32 [0, %check], [%difference, %compare]
    ret i32 %result
  }})";

class CollectErrors : public DiagnosticHandler {
 public:
  explicit CollectErrors(std::string& text) : stream_(text) {}

  bool handleDiagnostics(const DiagnosticInfo& info) override {
    DiagnosticPrinterRawOStream printer(stream_);
    if (info.getSeverity() == DS_Error) info.print(printer);
    return true;
  }

 private:
  raw_string_ostream stream_;
};

void link_into(std::unique_ptr<Module>& whole, const std::string& source, std::string bytes,
               LLVMContext& context) {
  const Activity activity({source, "LLVM could not read the module"});
  std::unique_ptr<Module> module = parse(source, std::move(bytes), context);
  normalise(source, *module);
  if (whole == nullptr) {
    whole = std::move(module);
    return;
  }
  std::string report;
  context.setDiagnosticHandler(std::make_unique<CollectErrors>(report));
  const bool failed = Linker::linkModules(*whole, std::move(module));
  context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  if (failed) throw Error(source, report);
}

}  // namespace

Sources read_sources(const Request& request, LLVMContext& context) {
  Sources sources;
  for (const std::string& input : request.inputs) {
    if (!input.ends_with(".py")) {
      link_into(sources.module, input, read_file(input), context);
      sources.dependencies.push_back(input);
      continue;
    }
    if (request.inputs.size() > 1) throw Error(input, "a Python source must be the only input");
    PythonOutput output = compile_python(request);
    for (std::string& text : output.modules) {
      link_into(sources.module, input, std::move(text), context);
    }
    // Python cannot define device variables; these are Numba's own bookkeeping.
    for (GlobalVariable& variable : sources.module->globals()) {
      if (variable.hasCommonLinkage()) variable.setLinkage(GlobalValue::InternalLinkage);
    }
    sources.dependencies = std::move(output.dependencies);
  }
  for (const char* name : {"memcmp", "bcmp"}) {
    const Function* wanted = sources.module->getFunction(name);
    if (wanted == nullptr || !wanted->isDeclaration()) continue;
    link_into(sources.module, source_of(*wanted), fmt::format(byte_comparison, name), context);
    sources.module->getFunction(name)->setLinkage(GlobalValue::InternalLinkage);
  }
  erase_used_lists(*sources.module);
  sources.module->setModuleIdentifier(join(request.inputs, ", "));
  return sources;
}

}  // namespace kernpack::ir
