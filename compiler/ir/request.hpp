// What one run of kernpack-ir is asked to do, and what it produces.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace kernpack::ir {

struct Target {
  int number = 0;      // 90 for sm_90a
  std::string suffix;  // "", "a" or "f"

  [[nodiscard]] std::string name() const { return std::to_string(number) + suffix; }
};

struct Options {
  bool ftz = false;
  bool prec_div = true;
  bool prec_sqrt = true;
  bool fma = true;
  bool fastmath = false;  // approximate sin, exp and their kind; the four flags above are separate
  int opt = 3;
  bool debug = false;
  bool lineinfo = false;
};

struct Export {
  std::string name;
  std::string exported;
};

struct Roots {
  std::vector<std::string> kernels;
  std::vector<Export> functions;
  std::vector<std::string> globals;
  bool export_all = false;
};

struct Request {
  std::vector<std::string> inputs;
  Target target;
  Options options;
  Roots roots;
  std::string nvvm;
  std::string libdevice;
  std::string signature;
  std::string python = "python3";
  std::string dump;  // written before libNVVM runs, so that it can explain a failure
  bool wants_ltoir = false;
};

// The result, then the parameters: each a kind letter and a size in bytes.
using Prototype = std::vector<std::string>;

struct Description {
  std::map<std::string, std::string> symbols;
  std::map<std::string, Prototype> prototypes;
  std::vector<std::string> undefined;
};

struct Result {
  std::vector<std::string> ptx;
  std::string ltoir;
  Description description;
  std::vector<std::string> dependencies;
};

}  // namespace kernpack::ir
