// The order of the steps: read, root, lower, write, compile, check.
#include "pipeline.hpp"

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/ErrorHandling.h>

#include "files.hpp"
#include "lowering.hpp"
#include "nvvm.hpp"
#include "roots.hpp"
#include "sources.hpp"
#include "writer.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

Dialect dialect_for(const Request& request, const Nvvm& nvvm) {
  Dialect dialect{.is_modern = request.target.number >= 100, .version = nvvm.ir_version()};
  if (request.options.lineinfo) dialect.debug = DebugLevel::lines;
  if (request.options.debug) dialect.debug = DebugLevel::full;
  return dialect;
}

// libNVVM has no query for it, but states it atop all that it compiles. This also finds an
// architecture that the toolkit lacks before anything is lowered for it.
int ptx_version(const Module& module, const Dialect& dialect, const Nvvm& nvvm) {
  const Module empty("", module.getContext());
  const std::string ptx =
      nvvm.compile(module.getModuleIdentifier(), write_module(empty, dialect), Form::ptx);
  const auto [major, minor] = StringRef(ptx).split(".version ").second.split('.');
  return std::stoi(major.str()) * 10 + std::stoi(minor.str());
}

void lower(Module& module, const Request& request, int ptx_version) {
  BackEnd back_end(request.target, request.options, ptx_version);
  fold_target_queries(module, request.target, request.options);
  remove_unwinding(module);
  refuse_unsupported(module);
  place_variables(module);
  lower_atomics(module, request.target);
  lower_math(module, request.options);
  lower_intrinsics(module, back_end);
  lower_instructions(module, back_end);
  run_passes(module, "globaldce");
}

// libNVVM compiles an intrinsic that it does not know, or a name that libdevice lacks, as a call
// to an undefined function, and the failure would surface only at link time.
void check_resolved(Module& module, StringRef ptx) {
  StringSet<> undefined;
  for (const StringRef line : split(ptx, '\n')) {
    if (line.starts_with(".extern .func")) undefined.insert(line.rtrim("( ").rsplit(' ').second);
  }
  for (const char* prefix : {"llvm.", "__nv_"}) {
    for (const CallInst* call : calls_to(module, prefix)) {
      const Function& callee = *call->getCalledFunction();
      if (!callee.isDeclaration() || !undefined.contains(callee.getName())) continue;
      throw error_at(*call, fmt::format("{} is unknown to {}", callee.getName().str(),
                                        callee.isIntrinsic() ? "LLVM and libNVVM" : "libdevice"));
    }
  }
}

void compile_part(Module& module, const Request& request, const Nvvm& nvvm, Result& result) {
  legalise_names(module);
  const std::string& source = module.getModuleIdentifier();
  const std::string text = write_module(module, dialect_for(request, nvvm));
  if (!request.dump.empty()) write_file(numbered(request.dump, result.ptx.size()), text);
  result.ptx.push_back(nvvm.compile(source, text, Form::ptx));
  check_resolved(module, result.ptx.back());
  if (request.wants_ltoir) result.ltoir = nvvm.compile(source, text, Form::ltoir);
}

// Differs between any two runs whose outputs could meet in one link.
std::string salt_of(const Request& request) {
  std::string salt = join(request.roots.kernels, ",");
  for (const Export& function : request.roots.functions) salt += "," + function.exported;
  for (const std::string& input : request.inputs) salt += read_file(input);
  return salt;
}

}  // namespace

Result compile(const Request& request) {
  const Activity activity({join(request.inputs, ", "), "LLVM could not prepare the module"});
  const ScopedFatalErrorHandler handler(
      [](void*, const char* reason, bool) { Activity::fail(reason); });
  const Nvvm nvvm(request);
  LLVMContext context;
  const Sources sources = read_sources(request, context);
  Module& module = *sources.module;

  Result result{.description = expose_roots(module, request.roots),
                .dependencies = sources.dependencies};
  lower(module, request, ptx_version(module, dialect_for(request, nvvm), nvvm));
  adapt_undefined_functions(module, result.description);
  complete_locations(module);
  std::string report;
  raw_string_ostream stream(report);
  // The writer passes on only part of the debug information, so flaws in the rest do not matter.
  if (bool broken_debug_info = false; verifyModule(module, &stream, &broken_debug_info)) {
    throw Error(module.getModuleIdentifier(), "lowering produced invalid IR: " + report);
  }

  if (request.options.debug && request.inputs.size() > 1) {
    for (const auto& part : split_by_source(module, salt_of(request))) {
      compile_part(*part, request, nvvm, result);
    }
  } else {
    compile_part(module, request, nvvm, result);
  }
  return result;
}

}  // namespace kernpack::ir
