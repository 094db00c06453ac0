#include "front_ends/nvcc.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "code/fatbin.hpp"
#include "front_ends/dependencies.hpp"
#include "front_ends/nvcc_errors.hpp"
#include "step/native.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

std::string read_if_there(const fs::path& path) { return fs::exists(path) ? read_file(path) : ""; }

/// Has the compiler proper write its listing, and the two files for the host that go with it.
std::string listing_flag(std::string_view folder, std::string_view name) {
  return concat("-Xcicc=--gen_device_file_name,", folder, name, ",--gen_c_file_name,", folder,
                "host.c,--stub_file_name,", folder, "stub.c");
}

/// One compilation of unit.cu.
class NvccRunner {
 public:
  /// Only a compilation that `reads_sources` tells which files the unit depends on.
  NvccRunner(Workspace& workspace, Product product, bool wants_listing, bool reads_sources)
      : workspace_(workspace),
        product_(product),
        wants_listing_(wants_listing),
        lists_files_(reads_sources && !workspace.has_read_cpp) {}

  std::string listing;

  NvccRun run() {
    const List& launcher = workspace_.settings.launcher;
    if (launcher.empty()) return attempt(false);
    if (!is_sccache(launcher)) {
      // nvcc refuses to write into a pipe, and a launcher need not pass the output on.
      NvccRun result = attempt(true);
      const bool answers = result.outcome.succeeded
                               ? !wants_listing_ || is_listing(listing)
                               : !contains(result.outcome.output, listing_name());
      return answers ? result : attempt(false);
    }
    NvccRun cached = find_program(launcher[0]).empty() ? NvccRun() : attempt_through_sccache();
    if (cached.outcome.succeeded) return cached;
    NvccRun direct = attempt(false);
    if (direct.outcome.succeeded) {
      workspace_.warn(workspace_.unit.title.at,
                      "sccache could not run nvcc, so nothing was cached. Use sccache 0.16 or "
                      "later, and one that knows this CUDA version");
    }
    return direct;
  }

 private:
  [[nodiscard]] std::string listing_name() const {
    return concat(workspace_.has_line_tables() ? "unit" : "null", ".cudafe1.gpu");
  }

  /// Takes the files that were read from what the preprocessor left, if that is needed and there.
  void clear_kept(const Outcome& outcome) {
    for (const std::string& name : folder_entries(kept_)) {
      if (outcome.succeeded && lists_files_ && name.ends_with(".cpp1.ii"))
        read_line_markers(workspace_, read_file(kept_ / name));
    }
    fs::remove_all(kept_);
  }

  [[nodiscard]] NvccRun with_code(NvccRun result, const fs::path& output) const {
    if (!has_ir(product_)) result.ptx = read_file(output);
    if (product_ == Product::ir) result.ir = read_whole_code(output);
    if (product_ != Product::ir_and_ptx) return result;
    const std::string fatbin = read_whole_code(output);
    for (const FatbinEntry& entry : read_fatbin(fatbin)) {
      if (entry.code.empty()) continue;
      if (entry.form == Form::lto) result.ir = workspace_.wrap_ir(entry.code, entry.flags());
      if (entry.form == Form::ptx) result.ptx = ptx_in(entry.as_fatbin());
    }
    return result;
  }

  /// ccache keeps no listing, but it keeps standard output, so under a launcher the file is a link
  /// to that.
  NvccRun attempt(bool launched) {
    const std::string output = has_ir(product_) ? "unit.fatbin" : "unit.ptx";
    List outputs = {"-o", output};
    if (launched && lists_files_) outputs.insert(outputs.end(), {"-MD", "-MF", "unit.d"});
    if (wants_listing_ && (has_ir(product_) || !launched))
      outputs.insert(outputs.end(), {"--keep", "--keep-dir=kept"});
    if (wants_listing_ && !has_ir(product_))
      outputs.push_back(listing_flag("kept/", listing_name()));
    fs::create_directories(kept_);
    Command command = nvcc_command(workspace_, product_, outputs, launched);
    fs::path file = kept_ / listing_name();
    if (launched && wants_listing_) {
      fs::create_symlink("/dev/stdout", file);
      file = command.output_file = kept_ / "output";
    }
    const NvccRun result{compiler::run(command)};
    listing = read_if_there(file);
    clear_kept(result.outcome);
    return result.outcome.succeeded ? with_code(result, workspace_.folder / output) : result;
  }

  /// sccache runs nvcc's parts itself, and knows none that makes LTO-IR. But it takes a command for
  /// PTX whose compiler proper is told to write IR in its place, and it keeps the listing.
  NvccRun attempt_through_sccache() {
    const bool as_ir = product_ == Product::ir;
    List outputs = {"-o", "unit.ptx", "--keep", "--keep-dir=kept", listing_flag("", "device.gpu")};
    if (as_ir) outputs.emplace_back("-Xcicc=-lto");
    fs::create_directories(kept_);
    Command command = nvcc_command(workspace_, as_ir ? Product::ptx : product_, outputs, true);
    if (const auto level = workspace_.options.opt; level && as_ir)
      std::erase(command.arguments, concat("-Xcicc=-O", *level));
    NvccRun result{compiler::run(command)};
    listing = read_if_there(kept_ / "device.gpu");
    result.outcome.succeeded &= is_listing(listing);
    clear_kept(result.outcome);
    if (!result.outcome.succeeded) return result;
    result.ptx = read_file(workspace_.folder / "unit.ptx");
    if (as_ir) {
      const LinkMath math = workspace_.options.math();
      result.ir = workspace_.wrap_ir(std::exchange(result.ptx, {}),
                                     concat("-ftz=", +math.ftz, " -prec_div=", +math.prec_div,
                                            " -prec_sqrt=", +math.prec_sqrt, " -fmad=", +math.fma));
    }
    return result;
  }

  Workspace& workspace_;
  Product product_;
  bool wants_listing_, lists_files_;
  fs::path kept_ = workspace_.folder / "kept";
};

Listing listing_of(Workspace& workspace, std::string text) {
  if (!is_listing(text)) {
    workspace.fail(workspace.unit.title.at,
                   concat("nvcc wrote no listing of the device code of ",
                          workspace.unit.title.value, ", so it cannot be checked"));
  }
  const std::string unit_source = fs::weakly_canonical(workspace.folder / "unit.cu");
  Listing listing = read_listing(std::move(text), [&](std::string_view name) {
    std::error_code ignored;
    const std::string path = fs::weakly_canonical(workspace.folder / name, ignored);
    return SourceFile{path, workspace.is_own(path), path == unit_source,
                      workspace.is_in_system_dir(path)};
  });
  const std::vector<DeviceType*> chars = plain_chars_of(listing);
  if (!chars.empty() && char_is_unsigned(workspace)) {
    for (DeviceType* type : chars) type->kind = DeviceType::Kind::unsigned_integer;
  }
  return listing;
}

}  // namespace

NvccRun try_compiling_ir(Workspace& workspace, const std::string& text) {
  write_file(workspace.folder / "unit.cu", text);
  return NvccRunner(workspace, Product::ir, false, false).run();
}

NvccRun compile_unit(Workspace& workspace, const UnitSource& source, Product product,
                     std::optional<Listing>* listing) {
  // Each product sees the same headers, so only the first lists them.
  const bool first = !workspace.has_read_cpp;
  const fs::path depfile = workspace.folder / "unit.d";
  write_file(workspace.folder / "unit.cu", source.text);
  NvccRunner runner(workspace, product, listing != nullptr, true);
  NvccRun result = runner.run();
  Outcome outcome = result.outcome;
  // An older ccache does not restore nvcc's depfile.
  if (outcome.succeeded && !workspace.has_read_cpp && !fs::exists(depfile))
    outcome = run(preprocessor_command(workspace, {"-M", "-MF", "unit.d"}));
  if (!outcome.succeeded) refuse_compilation(workspace, source, outcome.output);
  if (listing != nullptr) *listing = listing_of(workspace, std::move(runner.listing));
  if (!workspace.has_read_cpp) read_depfile(workspace, read_file(depfile));
  if (first) workspace.warnings += workspace.unstaged(result.outcome.output);
  return result;
}

std::string compile_plain(Workspace& workspace, const UnitSource& source, Architecture target) {
  write_file(workspace.folder / "unit.cu", source.text);
  const Outcome outcome = run(nvcc_command(
      workspace, Product::whole_cubin, {"-code=sm_" + target.name(), "-o", "unit.cubin"}, false));
  if (!outcome.succeeded) refuse_compilation(workspace, source, outcome.output);
  return read_whole_code(workspace.folder / "unit.cubin");
}

}  // namespace kernpack::compiler
