// libNVVM, opened at run time.
#include "nvvm.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <nvvm.h>

#include "files.hpp"

namespace kernpack::ir {
namespace {

// The library stays open: it registers exit handlers.
class Library {
 public:
  Library(const std::string& source, const std::string& path)
      : source_(source), path_(path), handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error(source, fmt::format("cannot load libNVVM: {}", dlerror()));
  }

  template <typename Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) {
      throw Error(source_, fmt::format("{} is not libNVVM: it has no {}", path_, name));
    }
    return reinterpret_cast<Function*>(address);
  }

 private:
  std::string source_;
  std::string path_;
  void* handle_;
};

std::vector<std::string> flags_for(const Target& target, const Options& options, Form form) {
  std::vector<std::string> flags = {"-arch=compute_" + target.name(),
                                    fmt::format("-opt={}", options.debug ? 0 : options.opt),
                                    fmt::format("-ftz={:d}", options.ftz),
                                    fmt::format("-prec-div={:d}", options.prec_div),
                                    fmt::format("-prec-sqrt={:d}", options.prec_sqrt),
                                    fmt::format("-fma={:d}", options.fma)};
  if (options.debug) flags.emplace_back("-g");
  if (options.lineinfo && !options.debug) flags.emplace_back("-generate-line-info");
  if (form == Form::ltoir) flags.emplace_back("-gen-lto");
  return flags;
}

}  // namespace

#define KERNPACK_FIND(name) library.find<decltype(name)>(#name)

struct Nvvm::Functions {
  Library library;
  decltype(&nvvmGetErrorString) error_string = KERNPACK_FIND(nvvmGetErrorString);
  decltype(&nvvmIRVersion) ir_version = KERNPACK_FIND(nvvmIRVersion);
  decltype(&nvvmCreateProgram) create = KERNPACK_FIND(nvvmCreateProgram);
  decltype(&nvvmDestroyProgram) destroy = KERNPACK_FIND(nvvmDestroyProgram);
  decltype(&nvvmAddModuleToProgram) add = KERNPACK_FIND(nvvmAddModuleToProgram);
  decltype(&nvvmLazyAddModuleToProgram) add_lazily = KERNPACK_FIND(nvvmLazyAddModuleToProgram);
  decltype(&nvvmCompileProgram) compile = KERNPACK_FIND(nvvmCompileProgram);
  decltype(&nvvmGetCompiledResultSize) result_size = KERNPACK_FIND(nvvmGetCompiledResultSize);
  decltype(&nvvmGetCompiledResult) result = KERNPACK_FIND(nvvmGetCompiledResult);
  decltype(&nvvmGetProgramLogSize) log_size = KERNPACK_FIND(nvvmGetProgramLogSize);
  decltype(&nvvmGetProgramLog) log = KERNPACK_FIND(nvvmGetProgramLog);
};

Nvvm::Nvvm(const Request& request)
    : functions_(std::make_unique<Functions>(Functions{{request.inputs.front(), request.nvvm}})),
      libdevice_(read_file(request.libdevice)),
      target_(request.target),
      options_(request.options) {}

Nvvm::~Nvvm() = default;

std::array<int, 4> Nvvm::ir_version() const {
  std::array<int, 4> version{};
  functions_->ir_version(version.data(), &version[1], &version[2], &version[3]);
  return version;
}

// nvvmVerifyProgram is not called: it rejects what the compiler handles and nvcc itself emits,
// such as predicate and 128-bit operands of inline PTX.
std::string Nvvm::compile(const std::string& source, const std::string& text, Form form) const {
  const Functions& nvvm = *functions_;
  const std::string failure = "libNVVM could not compile this for sm_" + target_.name();
  const Activity activity({source, failure});
  nvvmProgram program = nullptr;
  const auto check = [&](nvvmResult status) {
    if (status == NVVM_SUCCESS) return;
    std::size_t size = 0;
    nvvm.log_size(program, &size);
    std::string log(size, '\0');
    nvvm.log(program, log.data());
    log.erase(log.find_last_not_of(std::string("\n\0", 2)) + 1);
    throw Error(source,
                fmt::format("{}: {}", failure, log.empty() ? nvvm.error_string(status) : log));
  };
  check(nvvm.create(&program));
  const std::unique_ptr<nvvmProgram, decltype(nvvm.destroy)> owner(&program, nvvm.destroy);
  check(nvvm.add(program, text.c_str(), text.size(), "prepared IR"));
  check(nvvm.add_lazily(program, libdevice_.data(), libdevice_.size(), "libdevice"));

  const std::vector<std::string> flags = flags_for(target_, options_, form);
  std::vector<const char*> pointers;
  pointers.reserve(flags.size());
  for (const std::string& flag : flags) pointers.push_back(flag.c_str());
  check(nvvm.compile(program, static_cast<int>(pointers.size()), pointers.data()));

  std::size_t size = 0;
  check(nvvm.result_size(program, &size));
  std::string result(size, '\0');
  check(nvvm.result(program, result.data()));
  if (form == Form::ptx) std::erase(result, '\0');
  return result;
}

}  // namespace kernpack::ir
