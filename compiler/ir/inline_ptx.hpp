// Expresses in inline PTX what libNVVM's dialect has no words for.
#pragma once

#include "module.hpp"
#include "request.hpp"

namespace llvm {
class TargetMachine;
}

namespace kernpack::ir {

enum class Effects { none, memory };

// Emits `text`, in which $0, $1, ... are the results and then the operands. Each value takes the
// smallest register that holds it: narrow ones take 16 bits, and wide ones several of 64.
llvm::Value* emit_ptx(Builder& builder, const std::string& text, llvm::Type* result,
                      llvm::ArrayRef<llvm::Value*> operands, Effects effects);

// LLVM's NVPTX back end knows every instruction and intrinsic that LLVM does. This has it compile
// one of them alone, and puts the PTX in its place. The code around it stays IR and so inlines.
class BackEnd {
 public:
  // `ptx_version` is the newest that the toolkit reads: 90 for PTX 9.0.
  BackEnd(Target target, const Options& options, int ptx_version);
  ~BackEnd();

  void lower(llvm::Instruction& instruction);

 private:
  std::string compile(llvm::Module& probe);

  Target target_;
  bool ftz_;
  int ptx_version_;
  std::unique_ptr<llvm::TargetMachine> machine_;  // made on first use
  std::map<std::string, std::string> ptx_of_probe_;
};

}  // namespace kernpack::ir
