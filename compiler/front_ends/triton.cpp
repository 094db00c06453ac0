#include "front_ends/triton.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "code/ptxas_flags.hpp"
#include "facts/c_tokens.hpp"
#include "front_ends/front_end.hpp"
#include "manifest/signature.hpp"
#include "python_scripts.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

struct TritonType {
  /// Empty if Triton has none like it.
  std::string name;
  std::uint64_t size = 0;
};

TritonType triton_type(const DeviceType& type) {
  using Kind = DeviceType::Kind;
  const std::map<std::string, TritonType> named = {{"bool", {"u1", 1}},
                                                   {"__half", {"fp16", 2}},
                                                   {"__nv_bfloat16", {"bf16", 2}},
                                                   {"__nv_fp8_e4m3", {"fp8e4nv", 1}},
                                                   {"__nv_fp8_e5m2", {"fp8e5", 1}}};
  if (const auto known = named.find(demangle(type.name)); known != named.end())
    return known->second;
  const std::string_view letters = type.kind == Kind::signed_integer     ? "i"
                                   : type.kind == Kind::unsigned_integer ? "u"
                                   : type.kind == Kind::floating         ? "fp"
                                                                         : "";
  if (letters.empty() || type.size > 8) return {};
  return {concat(letters, 8 * type.size), type.size};
}

Json parameters_json(const Text& signature, const Compiled::Signature& meant) {
  const std::vector<std::string> written = parse_signature(signature.value)->parameters;
  Json all = Json::array();
  for (size_t i = 0; i < written.size(); ++i) {
    const DeviceType& type = meant.type.parts.at(i + 1);
    const bool is_pointer = type.kind == DeviceType::Kind::pointer;
    const DeviceType& held = is_pointer ? type.parts[0] : type;
    const auto [name, size] = triton_type(held);
    all.push_back({{"name", declared_name(c_tokens_of(written[i]))},
                   {"type", name.empty() || !is_pointer ? name : '*' + name},
                   {"size", is_pointer ? sizeof(void*) : size},
                   {"element_size", size},
                   {"is_const", is_pointer && held.constant}});
  }
  return all;
}

/// The build's flags for nvcc do not reach Triton, since they would not if it ran by itself.
Json job_for(Workspace& workspace, const Compiled& cpp, const Text& source) {
  const Options& stated = workspace.unit.options;
  Json options = Json::object();
  if (stated.fma) options["enable_fp_fusion"] = *stated.fma;
  if (stated.max_registers) options["maxnreg"] = *stated.max_registers;
  if (stated.debug) options["debug"] = *stated.debug;
  List flags = sort_ptxas_flags(stated.ptxas_flags).code;
  if (!workspace.has_line_tables()) flags.emplace_back("-suppress-debug-info");
  Json variants = Json::array();
  for (const VariantSpec& variant : workspace.unit.variants) {
    const EntrySpec& entry = variant.entries[0];
    variants.push_back(
        {{"entry", entry.code},
         {"signature", entry.signature},
         {"parameters", parameters_json(entry.signature, cpp.signatures.at(entry.signature.value))},
         {"triton", entry.triton}});
  }
  return {{"task", "build"},
          {"source", workspace.find_source(source)},
          {"folders", workspace.include_dirs()},
          {"device", device_json(workspace.architecture)},
          {"options", options},
          {"ptxas_flags", flags},
          {"variants", variants}};
}

}  // namespace

Json device_json(Architecture architecture) {
  const DeviceLimits limits = typical_limits(architecture.capability());
  return {{"capability", architecture.number},
          {"multiprocessors", limits.multiprocessors},
          {"max_shared_memory", limits.max_shared_memory}};
}

Json run_triton(const std::string& python, const fs::path& folder, const Json& job) {
  const fs::path program = find_program(python);
  if (program.empty()) {
    return {{"output", ""},
            {"failure", concat("Triton sources need Python with `pip install triton`, and '",
                               python, "' cannot be run")}};
  }
  fs::create_directories(folder / "scripts");
  for (const auto& [name, text] : python_scripts) write_file(folder / "scripts" / name, text);
  write_file(folder / "job.json", job.dump(-1, ' ', false, Json::error_handler_t::replace));
  // A build leaves nothing behind, and takes nothing from Triton's cache or from its interpreter.
  const Outcome outcome =
      run({{program, "-B", folder / "scripts/kernpack_triton.py", folder},
           {},
           {"TRITON_CACHE_DIR=" + (folder / "cache").string(), "TMPDIR=" + folder.string(),
            "TRITON_INTERPRET=0", "TRITON_OVERRIDE_ARCH=", "PYTHONHASHSEED=0"}});
  const bool answered = outcome.succeeded && fs::exists(folder / "result.json");
  Json result = answered ? Json::parse(read_file(folder / "result.json"))
                         : Json{{"failure", concat(python, " ended without a result")}};
  result["output"] = outcome.output;
  return result;
}

Json compile_triton(Workspace& workspace, const Compiled& cpp) {
  const UnitSpec& unit = workspace.unit;
  const Text source = sources_in(unit, Language::python).at(0);
  Json result = run_triton(workspace.settings.python_for_triton(), workspace.folder,
                           job_for(workspace, cpp, source));
  const std::string output = result["output"];
  if (result.contains("failure")) workspace.fail(source.at, result["failure"], output);
  if (const size_t done = result["variants"].size(); done < unit.variants.size()) {
    const VariantSpec& variant = unit.variants[done];
    const Text& entry = variant.entries[0].code;
    if (result.contains("kernels")) {
      workspace.fail(entry.at, unknown_name("@triton.jit function", entry.value,
                                            concat("in '", source.value, "'"), result["kernels"]));
    }
    const std::string error = result["error"];
    const size_t end = std::min(error.find('\n'), error.size());
    workspace.fail(result["at"].is_null() ? entry.at : result["at"].get<Text>().at,
                   concat(variant.describe(), " for sm_", workspace.architecture.name(), ": ",
                          error.substr(0, end)),
                   concat(error.substr(end), '\n', output));
  }
  workspace.warnings += output;
  for (const Json& path : result["dependencies"]) workspace.dependencies.insert(path);
  return result;
}

}  // namespace kernpack::compiler
