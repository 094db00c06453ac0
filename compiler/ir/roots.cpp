// Decides what a module shows to the linker, and under which names.
#include "roots.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <set>

#include "calling_convention.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

// The ways to write a symbol's name: `ns::f<int>`, `ns::f<int>(float)` and the whole demangling.
std::vector<std::string> spellings(const std::string& symbol) {
  const std::string whole = demangle(symbol);
  std::vector<std::string> result = {whole};
  ItaniumPartialDemangler demangler;
  if (!demangler.partialDemangle(symbol.c_str()) && demangler.isFunction()) {
    using Text = std::unique_ptr<char, decltype(&std::free)>;
    const Text name(demangler.getFunctionName(nullptr, nullptr), std::free);
    const Text parameters(demangler.getFunctionParameters(nullptr, nullptr), std::free);
    result.emplace_back(name.get());
    result.push_back(std::string(name.get()) + parameters.get());
  }
  // Rust's older mangling ends every path with a hash.
  const auto [path, hash] = StringRef(whole).rsplit("::h");
  if (hash.size() == 16 && all_of(hash, isHexDigit)) result.push_back(path.str());
  return result;
}

std::string list_names(const std::vector<GlobalObject*>& objects) {
  std::vector<std::string> names;
  names.reserve(objects.size());
  for (const GlobalObject* object : objects) names.push_back(demangle(object->getName()));
  sort(names);
  return names.empty() ? "none" : join(names, ", ");
}

GlobalObject& find_definition(Module& module, const std::string& name, bool is_function) {
  std::vector<GlobalObject*> visible;
  std::vector<GlobalObject*> matches;
  for (GlobalObject& object : module.global_objects()) {
    if (object.isDeclaration() || isa<Function>(object) != is_function) continue;
    if (object.getName() == name) return object;
    if (!object.hasLocalLinkage()) visible.push_back(&object);
    if (any_of(spellings(object.getName().str()), [&](const std::string& spelling) {
          return without_spaces(spelling) == without_spaces(name);
        })) {
      matches.push_back(&object);
    }
  }
  if (matches.size() == 1) return *matches.front();
  const char* kind = is_function ? "function" : "variable";
  throw Error(module.getModuleIdentifier(),
              matches.empty()
                  ? fmt::format("no {0} '{1}' is defined; the {0}s are: {2}", kind, name,
                                list_names(visible))
                  : fmt::format("'{}' is ambiguous; it could be: {}", name, list_names(matches)));
}

// PTX identifiers have no dots or dashes. LLVM's back end substitutes the same three characters.
std::string ptx_name(StringRef name) {
  std::string result = name.empty() || isDigit(name.front()) || name == "_" ? "_$" : "";
  for (const char letter : name) {
    result += isAlnum(letter) || letter == '_' || letter == '$' ? std::string(1, letter) : "_$_";
  }
  return result;
}

void make_visible(GlobalObject& object) {
  if (object.hasLinkOnceLinkage()) {
    object.setLinkage(GlobalValue::WeakODRLinkage);
  } else if (object.isDiscardableIfUnused()) {
    object.setLinkage(GlobalValue::ExternalLinkage);
  }
}

// The host may write it before a launch and read it after one, so nothing about it is known.
void expose_variable(GlobalVariable& variable) {
  if (!is_contained({generic_space, global_space, constant_space}, variable.getAddressSpace())) {
    throw error_at(variable, "the host can reach only global and constant memory");
  }
  make_visible(variable);
  if (variable.hasCommonLinkage()) variable.setLinkage(GlobalValue::WeakAnyLinkage);
  variable.setConstant(false);
  variable.setExternallyInitialized(true);
}

Function& expose_kernel(Function& function) {
  if (!function.getReturnType()->isVoidTy() || function.hasStructRetAttr()) {
    throw error_at(function, "a kernel must return void");
  }
  if (function.isVarArg()) throw error_at(function, "a kernel cannot be variadic");
  Function& kernel = make_kernel(function);
  make_visible(kernel);
  return kernel;
}

void expose_everything(Module& module, std::set<Function*>& exposed) {
  for (Function* function : to_vector(make_pointer_range(module))) {
    if (function->isDeclarationForLinker() || function->hasLocalLinkage()) continue;
    if (exposed.contains(function)) continue;
    make_visible(*function);
    if (is_kernel(*function)) {
      exposed.insert(&expose_kernel(*function));
    } else if (follows_nvcc_convention(*function)) {
      exposed.insert(function);
    } else {
      const GlobalValue::LinkageTypes linkage = function->getLinkage();
      Function& outer = export_function(*function, function->getName().str());
      outer.setLinkage(linkage);
      exposed.insert(&outer);
    }
  }
}

void collect_sources(const Value& value, std::set<std::string>& sources) {
  for (const User* user : value.users()) {
    if (const auto* instruction = dyn_cast<Instruction>(user)) {
      sources.insert(source_of(*instruction->getFunction()));
    } else if (const auto* global = dyn_cast<GlobalValue>(user)) {
      sources.insert(source_of(*global));
    } else {
      collect_sources(*user, sources);
    }
  }
}

}  // namespace

Description expose_roots(Module& module, const Roots& roots) {
  Description description;
  const auto find = [&](const std::string& name, bool is_function) -> GlobalObject& {
    GlobalObject& object = find_definition(module, name, is_function);
    description.symbols[name] = ptx_name(object.getName());
    return object;
  };
  for (const std::string& name : roots.globals) {
    expose_variable(cast<GlobalVariable>(find(name, false)));
  }
  // Exporting renames functions, so every name is looked up first.
  SetVector<Function*> kernels;
  for (const std::string& name : roots.kernels) kernels.insert(&cast<Function>(find(name, true)));
  std::map<std::string, Function*> implementations;
  for (const auto& [name, exported] : roots.functions) {
    auto& function = cast<Function>(find(name, true));
    if (is_kernel(function)) throw error_at(function, "a kernel cannot implement a slot");
    if (function.isVarArg()) throw error_at(function, "a slot cannot be variadic");
    if (implementations.emplace(exported, &function).first->second != &function) {
      throw error_at(function, fmt::format("another function is exported as '{}'", exported));
    }
    description.prototypes[description.symbols[name]] = prototype_of(function);
  }

  std::set<Function*> exposed;
  for (Function* function : kernels) exposed.insert(&expose_kernel(*function));
  for (const auto& [exported, function] : implementations) {
    if (exposed.contains(module.getFunction(exported))) {
      throw error_at(*function, fmt::format("'{}' already names a kernel", exported));
    }
    description.prototypes[exported] = prototype_of(*function);
    exposed.insert(&export_function(*function, exported));
  }
  if (roots.export_all) expose_everything(module, exposed);

  for (Function& function : module) {
    if (exposed.contains(&function)) {
      description.prototypes.emplace(ptx_name(function.getName()), prototype_of(function));
    } else if (!function.isDeclaration()) {
      function.setLinkage(GlobalValue::InternalLinkage);
    }
  }
  run_passes(module, "globaldce");
  return description;
}

void adapt_undefined_functions(Module& module, Description& description) {
  for (Function* function : to_vector(make_pointer_range(module))) {
    const StringRef name = function->getName();
    if (!function->isDeclaration() || function->isIntrinsic() || name.starts_with("__nv_")) {
      continue;
    }
    description.undefined.push_back(ptx_name(name));
    description.prototypes[ptx_name(name)] = prototype_of(*function);
    if (!is_kernel(*function) && !follows_nvcc_convention(*function)) import_function(*function);
  }
}

std::vector<std::unique_ptr<Module>> split_by_source(Module& module, const std::string& salt) {
  std::vector<std::string> sources;
  for (GlobalObject& object : module.global_objects()) {
    if (object.isDeclaration()) continue;
    const std::string source = source_of(object);
    if (!is_contained(sources, source)) sources.push_back(source);
    std::set<std::string> users;
    collect_sources(object, users);
    users.erase(source);
    if (users.empty()) continue;
    if (object.hasLocalLinkage()) {
      object.setName(fmt::format("{}_{:x}", object.getName().str(), xxh3_64bits(salt)));
    }
    make_visible(object);
  }
  if (sources.empty()) sources.push_back(module.getModuleIdentifier());

  std::vector<std::unique_ptr<Module>> parts;
  for (const std::string& source : sources) {
    ValueToValueMapTy copies;
    parts.push_back(CloneModule(
        module, copies, [&](const GlobalValue* value) { return source_of(*value) == source; }));
    parts.back()->setModuleIdentifier(source);
    run_passes(*parts.back(), "strip-dead-prototypes");
  }
  return parts;
}

void legalise_names(Module& module) {
  for (GlobalObject& object : module.global_objects()) {
    if (object.getName().starts_with("llvm.")) continue;
    std::string name = ptx_name(object.getName());
    if (name == object.getName()) continue;
    if (GlobalValue* holder = module.getNamedValue(name); holder && !object.hasLocalLinkage()) {
      throw error_at(object, fmt::format("its PTX name '{}' is taken", name));
    }
    const std::string stem = name;
    for (int i = 1; module.getNamedValue(name) != nullptr; ++i) name = stem + std::to_string(i);
    object.setName(name);
  }
}

}  // namespace kernpack::ir
