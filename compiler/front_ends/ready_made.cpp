// The front end for PTX, LTO-IR, cubins, fatbins, objects and libraries that were compiled
// elsewhere.
#include <kernpack/error.hpp>

#include "base/system.hpp"
#include "code/fatbin.hpp"
#include "code/glue.hpp"
#include "front_ends/containers.hpp"
#include "front_ends/front_end.hpp"
#include "front_ends/snippets.hpp"
#include "step/device_runtime.hpp"
#include "step/ir_view.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Some libraries call a file of plain LTO-IR a fatbin.
constexpr std::string_view lto_ir_magic = "\xED\x43\x4E\x7F";

/// Sound code for another architecture.
struct Misfit : Error {
  explicit Misfit(const std::string& cause)
      : Error(ErrorCode::invalid_argument,
              cause + ". Narrow `architectures`, or choose files with `cases`") {}
};

void require_fit(Architecture code, Form form, Architecture target) {
  if (!fits(code, form, target)) throw Misfit(concat("it is built for sm_", code.name()));
}

/// A cubin for an `a` target may stand for its plain one. Selection keeps it from other devices.
void take_cubin(Workspace& workspace, Compiled& code, const std::string& bytes) {
  const Cubin& cubin = code.cubin.emplace(read_cubin(bytes));
  const Architecture target = workspace.architecture;
  const bool stands_in = cubin.architecture.number == target.number;
  if (!stands_in) require_fit(cubin.architecture, Form::cubin, target);
  code.images[Form::cubin] = bytes;
}

void fill(Workspace& workspace, Compiled& code, const std::string& bytes) {
  const Architecture target = workspace.architecture;
  const std::string_view ending = ending_of(code.source.value);
  if (bytes.empty()) throw Error(ErrorCode::invalid_argument, "it is empty");
  if (ending == ".ptx") {
    require_fit(code.ptx.emplace(bytes).architecture(), Form::ptx, target);
  } else if (ending == ".ltoir" || bytes.starts_with(lto_ir_magic)) {
    code.images[Form::lto] = workspace.wrap_ir(bytes);
  } else if (ending == ".cubin") {
    take_cubin(workspace, code, bytes);
  } else {
    const auto entries = read_fatbin(bytes);
    for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
      const auto entry = best_entry(entries, form, target);
      if (entry) code.images[form] = entry->as_fatbin();
      if (!entry || form == Form::lto) continue;
      const std::string unpacked = unpacked_code(*entry);
      code.calls_device_runtime |= form == Form::ptx && mentions_device_runtime(unpacked);
      if (form == Form::ptx) continue;
      code.cubin = read_cubin(unpacked);
      // The runtime loads finished code as it is, and unpacks no fatbin.
      if (!code.cubin->relocatable && entry->code.empty()) code.images[form] = unpacked;
    }
    if (code.images.empty()) {
      const auto name = [](const FatbinEntry& each) {
        return concat("sm_", each.architecture.name(), ' ', name_of(each.form));
      };
      throw Misfit("it holds only " + join(entries, ", ", name));
    }
  }
  if (!code.images.contains(Form::lto)) return;
  // LTO drops a function that nothing calls, so a probe calls for those that the slot needs.
  std::set<std::string> functions;
  for (const VariantSpec& variant : workspace.unit.variants) {
    for (const FunctionSpec& each : variant.functions) {
      if (workspace.unit.foreign && is_identifier(each.impl.value))
        functions.insert(each.impl.value);
    }
  }
  std::vector<std::string> inputs = {code.images[Form::lto]};
  if (!functions.empty())
    inputs.push_back(
        compile_snippets(workspace, {probe_source({functions.begin(), functions.end()})})[0]);
  code.view = view_of_ir(workspace, inputs);
}

/// Code for other architectures is passed over in a library, as nvlink does, if some fits.
std::vector<Compiled> read_objects(Workspace& workspace, const Text& source,
                                   std::string_view bytes) {
  std::vector<Compiled> members;
  std::exception_ptr misfit;
  for (const std::string_view fatbin : fatbins_in_objects(bytes)) {
    try {
      Compiled code{.source = source, .ready_made = true};
      fill(workspace, code, std::string(fatbin));
      members.push_back(std::move(code));
    } catch (const Misfit&) {
      misfit = std::current_exception();
    }
  }
  if (members.empty()) std::rethrow_exception(misfit);
  return members;
}

std::vector<Compiled> read_one(Workspace& workspace, const Text& source) {
  if (is_device_runtime(source)) return {};
  const std::string bytes = read_file(workspace.find_source(source));
  try {
    if (source.value.ends_with(".a") || source.value.ends_with(".o"))
      return read_objects(workspace, source, bytes);
    std::vector<Compiled> only = {{.source = source, .ready_made = true}};
    fill(workspace, only[0], bytes);
    return only;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::system) throw;
    workspace.fail(
        source.at,
        concat("cannot use '", source.value, "' for sm_", workspace.architecture.name(), ": ",
               contains(error.log(), "may need newer version")
                   ? "its LTO-IR is damaged, or from a newer toolkit"
                   : error.cause()),
        error.log());
  }
}

}  // namespace

std::vector<Compiled> read_ready_made(const Job& job) {
  std::vector<Compiled> all;
  for (const Text& source : job.sources)
    std::ranges::move(read_one(job.workspace, source), std::back_inserter(all));
  return all;
}

}  // namespace kernpack::compiler
