// Runs kernpack-ir, nvcc and nvJitLink for the tests.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

namespace kernpack::ir_test {

using Strings = std::vector<std::string>;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// What one run of kernpack-ir left behind.
struct Outcome {
  int status = -1;
  std::string errors;
  Strings files;    // the names of the outputs that exist
  Strings modules;  // every PTX file that the description lists
  std::string ptx;  // the first of them
  std::string ltoir;
  std::string dump;
  std::string depfile;
  std::map<std::string, std::string> symbols;
  std::map<std::string, Strings> prototypes;
};

[[nodiscard]] std::string read_file(const std::string& path);
// Writes into a folder that lasts as long as the process, and returns the path.
std::string write_file(const std::string& name, const std::string& text);
[[nodiscard]] std::string case_file(const std::string& name);
[[nodiscard]] std::string corpus_file(const std::string& name);
[[nodiscard]] bool has_numba();

// Supplies the toolkit and output paths that `arguments` does not give.
Outcome run(const Strings& arguments, const std::string& arch = "90");
// The same, but throws unless it succeeds.
Outcome compile(const Strings& arguments, const std::string& arch = "90");

// Writes a module whose kernel `k` has `body` and the parameters %p, %q, %n and %x.
std::string kernel_file(const std::string& body, const std::string& rest = "");

// nvcc's LTO-IR for sm_75.
std::string nvcc_ltoir(const std::string& source, const std::string& flag = "-O3");

// These throw with nvJitLink's log if the link fails.
std::string link(const Strings& inputs, const std::string& arch, const Strings& options = {});
std::string link_to_ptx(const Strings& inputs, const std::string& arch, Strings options = {});

MATCHER(IsCubin, "is an ELF file") { return arg.starts_with("\177ELF"); }  // NOLINT
MATCHER(HasCall, "has a call instruction") {                               // NOLINT
  return testing::Value(arg, ContainsRegex("[[:space:]]call[ .]"));
}

}  // namespace kernpack::ir_test
