// Links through the driver's own linker.
#include <algorithm>
#include <cstdint>
#include <memory>

#include <kernpack/error.hpp>

#include "base/text.hpp"
#include "code/fatbin.hpp"
#include "link/back_ends.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

void refuse_what_would_be_ignored(const LinkOptions& options,
                                  const std::vector<LinkInput>& inputs) {
  const auto refuse = [](bool stated, std::string_view what) {
    if (!stated) return;
    throw_error(ErrorCode::invalid_argument, concat("the driver's linker cannot honour ", what),
                "Link with nvJitLink.");
  };
  refuse(options.lto, "lto");
  refuse(options.ftz.has_value(), "ftz");
  refuse(options.prec_div.has_value(), "prec_div");
  refuse(options.prec_sqrt.has_value(), "prec_sqrt");
  refuse(options.fma.has_value(), "fma");
  refuse(!options.kernels_used.empty(), "kernels_used");
  refuse(!options.variables_used.empty(), "variables_used");
  refuse(options.optimize_unused_variables, "optimize_unused_variables");
  refuse(options.split_compile.has_value(), "split_compile");
  refuse(options.split_compile_extended.has_value(), "split_compile_extended");
  refuse(options.jump_table_density.has_value(), "jump_table_density");
  refuse(options.time, "time");
  refuse(options.no_cache, "no_cache");
  refuse(!options.flags.empty(), "flags");
  for (const std::string& flag : options.ptxas_flags) {
    refuse(flag != override_directives, "the ptxas flag " + flag);
  }
  for (const LinkInput& input : inputs) {
    // Given a fatbin of LTO-IR alone, the driver reports success and makes an empty module.
    const bool only_ir =
        input.kind == InputKind::fatbin &&
        std::ranges::all_of(read_fatbin(input.bytes),
                            [](const FatbinEntry& entry) { return entry.form == Form::lto; });
    refuse(only_ir || input.kind == InputKind::ltoir, concat("the LTO-IR of '", input.name, "'"));
  }
}

CUjitInputType driver_input_type(InputKind kind) {
  if (kind == InputKind::ptx) return CU_JIT_INPUT_PTX;
  if (kind == InputKind::cubin) return CU_JIT_INPUT_CUBIN;
  if (kind == InputKind::fatbin) return CU_JIT_INPUT_FATBINARY;
  return kind == InputKind::object ? CU_JIT_INPUT_OBJECT : CU_JIT_INPUT_LIBRARY;
}

/// CUjit_target adds a constant to the number for each suffix.
std::uintptr_t jit_target(Architecture architecture) {
  if (architecture.kind == Architecture::Kind::plain) return architecture.number;
  return architecture.number +
         (architecture.kind == Architecture::Kind::family ? 0x20000 : 0x10000);
}

}  // namespace

LinkOutcome link_with_driver(const LinkOptions& options, const std::vector<LinkInput>& inputs) {
  refuse_what_would_be_ignored(options, inputs);
  const Driver& table = driver();
  const CUdevice device = current_device();
  const RelaxedCapture relaxed;

  constexpr size_t log_size = 1U << 15U;
  LinkOutcome outcome{.info_log = std::string(log_size, '\0'),
                      .error_log = std::string(log_size, '\0')};
  std::vector<CUjit_option> names;
  std::vector<void*> values;
  const auto set = [&](CUjit_option name, std::uintptr_t value) {
    names.push_back(name);
    values.push_back(reinterpret_cast<void*>(value));
  };
  set(CU_JIT_INFO_LOG_BUFFER, reinterpret_cast<std::uintptr_t>(outcome.info_log.data()));
  set(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, log_size);
  set(CU_JIT_ERROR_LOG_BUFFER, reinterpret_cast<std::uintptr_t>(outcome.error_log.data()));
  set(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log_size);
  set(CU_JIT_TARGET, jit_target(options.architecture));
  if (options.max_registers) set(CU_JIT_MAX_REGISTERS, *options.max_registers);
  if (options.opt) set(CU_JIT_OPTIMIZATION_LEVEL, *options.opt);
  if (options.debug) set(CU_JIT_GENERATE_DEBUG_INFO, 1);
  if (options.lineinfo && !options.debug) set(CU_JIT_GENERATE_LINE_INFO, 1);
  if (options.verbose) set(CU_JIT_LOG_VERBOSE, 1);
  if (!options.ptxas_flags.empty()) set(CU_JIT_OVERRIDE_DIRECTIVE_VALUES, 1);

  CUlinkState state = nullptr;
  const auto create = [&] {
    return table.link_create(names.size(), names.data(), values.data(), &state);
  };
  check(in_live_context(device, create),
        "start the driver's linker for sm_" + options.architecture.name());
  const std::unique_ptr<CUlinkState_st, decltype(table.link_destroy)> owner(state,
                                                                            table.link_destroy);
  CUresult result = CUDA_SUCCESS;
  for (const LinkInput& input : inputs) {
    if (result != CUDA_SUCCESS) break;
    const size_t size = input.bytes.size() + (input.kind == InputKind::ptx ? 1 : 0);
    result =
        table.link_add(state, driver_input_type(input.kind), const_cast<char*>(input.bytes.data()),
                       size, input.name.c_str(), 0, nullptr, nullptr);
  }
  void* cubin = nullptr;
  size_t size = 0;
  if (result == CUDA_SUCCESS) result = table.link_complete(state, &cubin, &size);
  outcome.succeeded = result == CUDA_SUCCESS;
  if (outcome.succeeded) outcome.bytes.assign(static_cast<const char*>(cubin), size);
  std::erase(outcome.info_log, '\0');
  std::erase(outcome.error_log, '\0');
  if (!outcome.succeeded && outcome.error_log.empty()) {
    outcome.error_log = concat("the driver gave status ", static_cast<int>(result));
  }
  return outcome;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
