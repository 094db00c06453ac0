// Runs the embedded numba_to_ir.py in the user's interpreter.
#include "python.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include "files.hpp"
#include "llvm.hpp"
#include "python_scripts.hpp"

namespace kernpack::ir {
namespace {

using namespace llvm;

class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& source) {
    if (const std::error_code code = sys::fs::createUniqueDirectory("kernpack-ir", path_)) {
      throw Error(source, "cannot make a temporary directory: " + code.message());
    }
  }
  ~ScratchFolder() { [[maybe_unused]] const auto ignored = sys::fs::remove_directories(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] std::string file(const std::string& name) const {
    return (path_ + "/" + name).str();
  }

 private:
  SmallString<128> path_;
};

std::vector<std::string> script_arguments(const Request& request, const ScratchFolder& folder) {
  std::vector<std::string> arguments = {
      folder.file("numba_to_ir.py"), "--source=" + request.inputs.front(),
      "--output=" + folder.file(""), "--signature=" + request.signature,
      "--arch=" + std::to_string(request.target.number)};
  for (const std::string& name : request.roots.kernels) arguments.push_back("--name=" + name);
  for (const Export& one : request.roots.functions) arguments.push_back("--name=" + one.name);
  if (request.options.debug) arguments.emplace_back("--debug");
  if (request.options.lineinfo) arguments.emplace_back("--lineinfo");
  return arguments;
}

}  // namespace

PythonOutput compile_python(const Request& request) {
  const std::string& source = request.inputs.front();
  if (request.signature.empty()) throw Error(source, "a Python source needs a signature");
  if (request.roots.kernels.empty() && request.roots.functions.empty()) {
    throw Error(source, "a Python source needs the name of a kernel or a slot implementation");
  }
  const ErrorOr<std::string> python = sys::findProgramByName(request.python);
  if (!python || !sys::fs::can_execute(*python)) {
    throw Error(source, fmt::format("cannot run '{}'; Python sources need Python with numba-cuda",
                                    request.python));
  }
  const ScratchFolder folder(source);
  for (const auto& [name, text] : python_scripts) write_file(folder.file(name), text);
  const std::vector<std::string> arguments = script_arguments(request, folder);
  std::vector<StringRef> command = {*python};
  command.insert(command.end(), arguments.begin(), arguments.end());
  // Numba names constants by their hashes, which must not differ from one build to the next.
  setenv("PYTHONHASHSEED", "0", 1);
  const int status = sys::ExecuteAndWait(*python, command);

  if (sys::fs::exists(folder.file("error"))) {
    const std::string report = read_file(folder.file("error"));
    const auto [place, message] = StringRef(report).split('\n');
    throw Error(place.str(), message.str());
  }
  if (status != 0 || !sys::fs::exists(folder.file("module.ll"))) {
    throw Error(source, fmt::format("{} ended with status {} and no result", *python, status));
  }
  PythonOutput output;
  for (std::size_t i = 0; sys::fs::exists(numbered(folder.file("module.ll"), i)); ++i) {
    output.modules.push_back(read_file(numbered(folder.file("module.ll"), i)));
  }
  const std::string dependencies = read_file(folder.file("dependencies"));
  for (const StringRef line : split(dependencies, '\n')) output.dependencies.push_back(line.str());
  return output;
}

}  // namespace kernpack::ir
