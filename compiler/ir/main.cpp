// The command line of kernpack-ir, which compiles LLVM IR or Python to PTX and LTO-IR.
#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "files.hpp"
#include "pipeline.hpp"

namespace kernpack::ir {
namespace {

struct Paths {
  std::string ptx;
  std::string ltoir;
  std::string description;
  std::string depfile;
};

Target parse_target(const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string suffix = text.substr(digits);
  if (digits < 2 || digits > 3 || !(suffix.empty() || suffix == "a" || suffix == "f")) {
    throw CLI::ValidationError("--arch", "'" + text + "' is not like 75, 90a or 100f");
  }
  return {std::stoi(text), suffix};
}

// The last `=` divides them, since the name of a C++ operator may hold one.
Export parse_export(const std::string& text) {
  const std::size_t at = text.rfind('=');
  if (at == std::string::npos || at == 0 || at + 1 == text.size()) {
    throw CLI::ValidationError("--function", "'" + text + "' is not NAME=EXPORTED");
  }
  return {text.substr(0, at), text.substr(at + 1)};
}

void declare_options(CLI::App& app, Request& request, Paths& paths) {
  // Read one string at a time: as a list, CLI11 would split a name such as f<[1, 2]>.
  const auto repeated = [&](const char* name, const char* help,
                            const std::function<void(const std::string&)>& take) {
    return app.add_option_function<std::string>(name, take, help)->trigger_on_parse();
  };
  Roots& roots = request.roots;
  Options& options = request.options;
  app.add_option("INPUT", request.inputs, ".ll and .bc files, or one .py file")->required();
  repeated("--arch", "Like 75, 90a or 100f", [&](auto& text) {
    request.target = parse_target(text);
  })->required();
  app.add_option("--nvvm", request.nvvm, "Path of libnvvm.so")->required();
  app.add_option("--libdevice", request.libdevice, "Path of libdevice.10.bc")->required();
  app.add_option("--ptx", paths.ptx, "Write relocatable PTX here")->required();
  auto* ltoir = app.add_option("--ltoir", paths.ltoir, "Write LTO-IR here");
  app.add_option("--describe", paths.description, "Write symbols and prototypes here")->required();
  app.add_option("--dump", request.dump, "Write the IR that libNVVM is given here");
  app.add_option("--depfile", paths.depfile, "List the files that were read here");
  repeated("--kernel", "Keep this kernel", [&](auto& name) { roots.kernels.push_back(name); });
  repeated("--function", "NAME=EXPORTED: export a function in nvcc's calling convention",
           [&](auto& text) { roots.functions.push_back(parse_export(text)); });
  repeated("--global", "Keep this variable for the host",
           [&](auto& name) { roots.globals.push_back(name); });
  app.add_flag("--export-all", roots.export_all, "Keep every externally visible definition");
  app.add_option("--signature", request.signature, "The C++ signature of the Python functions");
  app.add_option("--python", request.python, "A Python that has numba-cuda");
  app.add_option("--ftz", options.ftz, "Flush subnormal floats to zero (0)");
  app.add_option("--prec-div", options.prec_div, "Round float division exactly (1)");
  app.add_option("--prec-sqrt", options.prec_sqrt, "Round float square roots exactly (1)");
  app.add_option("--fma", options.fma, "Fuse multiplications with additions (1)");
  app.add_flag("--fastmath", options.fastmath, "Approximate float sin, exp and their kind");
  app.add_option("--opt", options.opt, "Optimisation level (3)")->check(CLI::Range(0, 3));
  app.add_flag("--debug", options.debug, "Keep full debug information")->excludes(ltoir);
  app.add_flag("--lineinfo", options.lineinfo, "Keep line tables");
}

void write_outputs(const Result& result, const Paths& paths) {
  std::vector<std::pair<std::string, std::string>> files;
  std::vector<std::string> ptx_paths;
  for (const std::string& ptx : result.ptx) {
    ptx_paths.push_back(numbered(paths.ptx, ptx_paths.size()));
    files.emplace_back(ptx_paths.back(), ptx);
  }
  if (!paths.ltoir.empty()) files.emplace_back(paths.ltoir, result.ltoir);
  if (!paths.depfile.empty()) {
    files.emplace_back(paths.depfile, "");
    for (const std::string& path : result.dependencies) files.back().second += path + "\n";
  }
  const nlohmann::json description = {{"ptx", ptx_paths},
                                      {"symbols", result.description.symbols},
                                      {"prototypes", result.description.prototypes},
                                      {"undefined", result.description.undefined}};
  files.emplace_back(paths.description, description.dump(2) + "\n");
  try {
    for (const auto& [path, bytes] : files) write_file(path, bytes);
  } catch (const Error&) {
    std::error_code ignored;
    for (const auto& [path, bytes] : files) {
      if (std::filesystem::is_regular_file(path, ignored)) std::filesystem::remove(path, ignored);
    }
    throw;
  }
}

int run(int count, char** arguments) {
  CLI::App app("Compiles LLVM IR or Python to PTX and LTO-IR through libNVVM.", "kernpack-ir");
  Request request;
  Paths paths;
  declare_options(app, request, paths);
  try {
    app.parse(count, arguments);
    request.wants_ltoir = !paths.ltoir.empty();
    write_outputs(compile(request), paths);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << Error(request.inputs.front(), error.what()).what() << '\n';
  }
  return 1;
}

}  // namespace
}  // namespace kernpack::ir

int main(int count, char** arguments) { return kernpack::ir::run(count, arguments); }
