#include "front_ends/snippets.hpp"

#include <kernpack/error.hpp>

#include "base/system.hpp"
#include "front_ends/nvcc.hpp"
#include "manifest/json.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::string nvrtc_folder(const Toolkit& toolkit) {
  return toolkit.library(concat("libnvrtc.so.", toolkit.version().major)).parent_path();
}

std::optional<Nvrtc> find_nvrtc(CudaVersion toolkit, const std::string& folder) {
  try {
    return Nvrtc::find(toolkit, folder);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Nvrtc> nvrtc_of(const Toolkit& toolkit) {
  return find_nvrtc(toolkit.version(), nvrtc_folder(toolkit));
}

std::vector<std::string> compile_snippets(Workspace& workspace,
                                          const std::vector<std::string>& texts) {
  if (texts.empty()) return {};
  const std::string path = workspace.folder / "snippets";
  write_file(path, encode({{"toolkit", workspace.toolkit.version().number()},
                           {"folder", nvrtc_folder(workspace.toolkit)},
                           {"architecture", workspace.architecture.name()},
                           {"flags", workspace.options.math().compiler_flags()},
                           {"texts", texts}}));
  const Outcome outcome =
      run({{workspace.settings.program, "cmake-step", "snippets", path}, "/", {"PWD=/"}});
  if (!outcome.succeeded)
    throw Error(ErrorCode::compile_failed, first_error(outcome.output), "", outcome.output);
  const Json answer = decode(read_file(path));
  remove_file(path);
  std::vector<std::string> fatbins;
  fatbins.reserve(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    if (answer.is_null()) {
      fatbins.push_back(try_compiling_ir(workspace, texts[i]).ir);
    } else {
      fatbins.push_back(answer[i].is_null() ? "" : workspace.wrap_ir(bytes_in(answer[i])));
    }
  }
  return fatbins;
}

void answer_snippets(const std::string& path) {
  const Json request = decode(read_file(path));
  const auto architecture = Architecture::parse(request["architecture"].get<std::string>());
  std::vector<std::string> flags = request["flags"];
  flags.emplace_back("-minimal");
  Json answer;
  if (const auto nvrtc =
          find_nvrtc(CudaVersion::from_number(request["toolkit"]), request["folder"])) {
    for (const Json& text : request["texts"]) {
      try {
        answer.push_back(binary_json(nvrtc->compile({{text}, architecture, Form::lto, flags})));
      } catch (const Error& error) {
        if (error.code() != ErrorCode::compile_failed) throw;
        answer.push_back(nullptr);
      }
    }
  }
  write_file(path, encode(answer));
}

}  // namespace kernpack::compiler
