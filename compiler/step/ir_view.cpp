#include "step/ir_view.hpp"

#include <kernpack/error.hpp>

#include "access.hpp"
#include "base/system.hpp"
#include "code/glue.hpp"
#include "manifest/json.hpp"

namespace kernpack::compiler {

using namespace detail;

PtxModule view_of_ir(const Workspace& workspace, const std::vector<std::string>& fatbins,
                     const std::vector<std::string>& kernels) {
  const Architecture architecture = workspace.architecture;
  Json request = {{"nvjitlink", workspace.toolkit.nvjitlink().path},
                  {"target", link_target(architecture, architecture.capability()).name()},
                  {"name", workspace.unit.name},
                  {"kernels", kernels}};
  for (const std::string& fatbin : fatbins) request["fatbins"].push_back(binary_json(fatbin));
  const std::string path = workspace.folder / "view";
  write_file(path, encode(request));
  const Outcome outcome = run({{workspace.settings.program, "cmake-step", "view", path}});
  if (!outcome.succeeded) throw Error(ErrorCode::link_failed, first_error(outcome.output));
  const Json answer = decode(read_file(path));
  remove_file(path);
  if (!answer.contains("ptx")) throw Error(answer["code"], answer["cause"], "", answer["log"]);
  return PtxModule(answer["ptx"]);
}

void answer_view(const std::string& path) {
  const Json request = decode(read_file(path));
  LinkOptions options{.architecture = Architecture::parse(request["target"].get<std::string>()),
                      .kernels_used = request["kernels"],
                      .no_cache = true};
  if (options.kernels_used.empty()) {
    options.opt = 0;
  } else {
    options.variables_used = {std::string(error_record_symbol)};
  }
  Json answer;
  try {
    const NvidiaLibrary library = describe_nvjitlink(request["nvjitlink"]);
    Linker linker = Access::linker(options, &library);
    for (size_t i = 0; i < request["fatbins"].size(); ++i) {
      linker.add(InputKind::fatbin, bytes_in(request["fatbins"][i]),
                 concat(request["name"].get<std::string>(), '.', i));
    }
    answer["ptx"] = linker.ptx();
  } catch (const Error& error) {
    answer = {{"code", error.code()}, {"cause", error.cause()}, {"log", error.log()}};
  }
  write_file(path, encode(answer));
}

}  // namespace kernpack::compiler
