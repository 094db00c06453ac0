#include "front_ends/ready_made.hpp"

#include <kernpack/error.hpp>

#include "code/fatbin.hpp"
#include "code/glue.hpp"
#include "front_ends/nvcc.hpp"
#include "step/ir_view.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

void require_fit(Architecture code, Form form, Architecture target) {
  if (fits(code, form, target)) return;
  throw Error(ErrorCode::invalid_argument, concat("it is built for sm_", code.name()));
}

void fill(Workspace& workspace, Compiled& code, const std::string& bytes) {
  const Architecture target = workspace.architecture;
  const std::string_view ending = ending_of(code.source.value);
  if (bytes.empty()) throw Error(ErrorCode::invalid_argument, "it is empty");
  if (ending == ".ptx") {
    require_fit(code.ptx.emplace(bytes).architecture(), Form::ptx, target);
  } else if (ending == ".ltoir") {
    code.fatbins[Form::lto] = workspace.wrap(bytes, Form::lto);
  } else if (ending == ".cubin") {
    require_fit({code.cubin.emplace(read_cubin(bytes)).architecture.number}, Form::cubin, target);
    code.fatbins[Form::cubin] = workspace.wrap(bytes, Form::cubin, !code.cubin->relocatable);
  } else {
    const auto entries = read_fatbin(bytes);
    for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
      const auto entry = best_entry(entries, form, target);
      if (entry) code.fatbins[form] = entry->as_fatbin();
      if (entry && form == Form::cubin && !entry->code.empty())
        code.cubin = read_cubin(entry->code);
    }
    if (code.fatbins.empty()) {
      const auto name = [](const FatbinEntry& each) {
        return concat("sm_", each.architecture.name(), ' ', name_of(each.form));
      };
      throw Error(ErrorCode::invalid_argument, "it holds only " + join(entries, ", ", name));
    }
  }
  if (!code.fatbins.contains(Form::lto)) return;
  // LTO drops a function that nothing calls, so a probe calls for those that the slot needs.
  std::set<std::string> functions;
  for (const VariantSpec& variant : workspace.unit.variants) {
    if (workspace.unit.foreign && is_identifier(variant.impl.value))
      functions.insert(variant.impl.value);
  }
  std::vector<std::string> inputs = {code.fatbins[Form::lto]};
  if (!functions.empty())
    inputs.push_back(
        compile_snippet(workspace, probe_source({functions.begin(), functions.end()})));
  code.view = view_of_ir(workspace, inputs);
}

}  // namespace

Compiled read_ready_made(Workspace& workspace, const Text& source) {
  const std::string bytes = read_file(workspace.find_source(source));
  Compiled code{.source = source, .ready_made = true};
  try {
    fill(workspace, code, bytes);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::system) throw;
    const bool misfit = contains(error.cause(), "sm_");
    workspace.fail(source.at,
                   concat("cannot use '", source.value, "' for sm_", workspace.architecture.name(),
                          ": ", error.cause(),
                          misfit ? ". Narrow `architectures`, or choose files with `cases`" : ""),
                   error.log());
  }
  return code;
}

}  // namespace kernpack::compiler
