// The kernpack program: its command line, and its exit status.
#include <CLI/CLI.hpp>

#include <kernpack/version.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "code/targets.hpp"
#include "manifest/diagnostics.hpp"
#include "tools/process.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", concat("kernpack ", KERNPACK_VERSION_MAJOR, '.',
                                              KERNPACK_VERSION_MINOR, '.', KERNPACK_VERSION_PATCH));
    app_.require_subcommand(1);
    app_.footer(
        "Only `tune` needs a GPU. Exit status: 0 done, 1 failed, 2 wrong usage.\n"
        "`kernpack COMMAND --help` shows a command's flags and an example.");
    add_manifest_commands();
    add_package_commands();
    add_tuning_commands();
    add_machine_commands();
    add_cmake_steps();
  }

  int run(int count, char** words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      if (count == 1) print_diagnostics(app_.help());
      if (count > 1 && app_.get_subcommands().empty() && words[1][0] != '-') {
        throw UsageError(unknown_name("command", words[1], "", names_));
      }
      throw UsageError(error.what());
    }
    chosen_(arguments_);
    return 0;
  }

 private:
  using Command = void (*)(const Arguments&);

  CLI::App& add(CLI::App& parent, const std::string& name, Command command,
                const std::string& purpose, const std::string& example) {
    CLI::App& added = *parent.add_subcommand(name, purpose);
    added.footer("Example:\n  kernpack " + example);
    added.callback([this, command] { chosen_ = command; });
    if (&parent == &app_) names_.push_back(name);
    return added;
  }

  static CLI::Option* list(CLI::App& app, const std::string& name, std::vector<std::string>& into,
                           const std::string& help) {
    return app.add_option(name, into, help)->allow_extra_args(false);
  }

  void file(CLI::App& app, const std::string& name) {
    app.add_option(name, arguments_.file)->required();
  }
  void output(CLI::App& app, const std::string& help) {
    app.add_option("-o,--output", arguments_.output, help)->required();
  }
  void jobs(CLI::App& app) {
    app.add_option("-j,--jobs", arguments_.jobs, "Threads (default: one for each core)")
        ->check(CLI::Range(1, 4096));
  }

  void planning(CLI::App& app, const std::string& input = "MANIFEST") {
    file(app, input);
    list(app, "--arch", arguments_.architectures,
         "Architectures, as 75,90a (default: the manifest's)")
        ->delimiter(',');
    list(app, "--forms", arguments_.forms, "Some of lto,ptx,cubin,native (default: the manifest's)")
        ->delimiter(',');
    list(app, "-I", arguments_.include_dirs, "A directory of the include path");
    app.add_option("--nvcc", arguments_.nvcc, "The nvcc to use (default: CUDACXX, or the PATH's)");
  }

  void building(CLI::App& app) {
    list(app, "-D", arguments_.defines, "A macro, as NAME or NAME=VALUE");
    list(app, "--nvcc-flag", arguments_.nvcc_flags, "A flag for nvcc, as --nvcc-flag=-lineinfo");
    app.add_option("--host-compiler", arguments_.host_compiler,
                   "nvcc's host compiler (default: CUDAHOSTCXX)");
    app.add_option("--launcher", arguments_.launcher,
                   "A program to put before nvcc, such as ccache");
    app.add_option("--python", arguments_.python,
                   "The interpreter for .py sources (default: python3)");
    jobs(app);
  }

  void request(CLI::App& app, bool several) {
    file(app, "FILE");
    app.add_option("KERNEL", arguments_.kernel)->required(!several);
    app.add_option("VALUES", arguments_.values,
                   several ? "As axis=value or axis=value,value" : "As axis=value");
    auto* const device = list(app, "--device", arguments_.devices,
                              "A capability, as 9.0 (default: the present device)");
    several ? device->delimiter(',') : device->expected(1);
    app.add_option("--form", arguments_.form, "Take this form alone")
        ->check(CLI::IsMember(std::vector<std::string>(form_names.begin(), form_names.end())));
    list(app, "--with", arguments_.with,
         "Code for an open slot, as SLOT=FILE or SLOT=FILE:FUNCTION");
    list(app, "--nvrtc-flag", arguments_.nvrtc_flags,
         "A flag for the source in --with, as --nvrtc-flag=-Iinclude");
  }

  CLI::Option* model(CLI::App& app) {
    return app.add_option("--model", arguments_.model,
                          "The device's name, as its tuning results have it (default: any)");
  }
  CLI::Option* recordings(CLI::App& app) {
    return list(app, "--recording", arguments_.recordings,
                "A directory that KERNPACK_RECORD has filled");
  }

  void add_manifest_commands() {
    auto& init =
        add(app_, "init", init_command, "Write a manifest for the kernels that a file instantiates",
            "init kernels.cu -I include -o kernels.yaml");
    planning(init, "FILE");
    output(init, "The manifest to write");
    building(init);

    auto& check = add(app_, "check", check_command,
                      "Validate a manifest, and count its variants and units", "check search.yaml");
    planning(check);
    check.add_flag("--json", arguments_.json, "Print JSON");

    auto& build = add(app_, "build", build_command, "Build a package from a manifest",
                      "build search.yaml -o search.kernpack --arch 75,90a");
    planning(build);
    output(build, "The package to write");
    build.add_option("--header", arguments_.header,
                     "Also write the header with the typed launchers");
    build.add_flag("--events", arguments_.events)->group("");
    building(build);

    auto& compare =
        add(app_, "compare", compare_command, "Set a package's machine code beside plain nvcc's",
            "compare search.yaml scan type=f32,f16 --device 9.0 --fail-above 5");
    planning(compare);
    compare.add_option("KERNEL", arguments_.kernel, "Default: every kernel");
    compare.add_option("VALUES", arguments_.values, "As axis=value or axis=value,value");
    list(compare, "--device", arguments_.devices,
         "A capability, as 9.0 (default: the present device)")
        ->expected(1);
    compare.add_option("--samples", arguments_.samples, "Combinations of each kernel (default: 4)")
        ->check(CLI::Range(1, 100'000));
    compare
        .add_option("--fail-above", arguments_.fail_above,
                    "Fail if registers, spills or instructions are this many percent above nvcc's")
        ->check(CLI::NonNegativeNumber);
    compare.add_flag("--json", arguments_.json, "Print JSON");
    building(compare);
  }

  void add_package_commands() {
    auto& show = add(app_, "list", list_command,
                     "Show kernels, axes, sizes and the versions needed", "list search.kernpack");
    file(show, "FILE");
    show.add_flag("--json", arguments_.json, "Print JSON");

    auto& explain = add(app_, "explain", explain_command,
                        "Show what is chosen for a device, and why the rest is not",
                        "explain demo.kernpack scale type=f32 --device 9.0");
    request(explain, false);
    explain
        .add_option("--driver", arguments_.driver, "Assume a driver for this CUDA version, as 12.8")
        ->needs("--device");
    explain.add_option("--size", arguments_.sizes,
                       "A size of the kernel's call, as rows=64. Adds its choice and geometry");
    model(explain)->needs("--device");

    auto& link = add(app_, "link", link_command, "Link one kernel as the runtime would",
                     "link demo.kernpack scale type=f32 --device 9.0 -o scale.cubin");
    request(link, false);
    output(link, "The file to write");
    link.add_option("--emit", arguments_.emit, "Machine code (the default), or the PTX after LTO")
        ->check(CLI::IsMember({"cubin", "ptx"}));

    auto& verify = add(app_, "verify", verify_command, "Check every checksum, and link each unit",
                       "verify search.kernpack --all");
    file(verify, "FILE");
    verify.add_flag("--all", arguments_.all, "Link every variant");
    jobs(verify);

    auto& extract = add(app_, "extract", extract_command, "Write the images as standard fatbins",
                        "extract search.kernpack -o images");
    file(extract, "FILE");
    output(extract, "The directory to write");

    auto& strip = add(app_, "strip", strip_command, "Make a package for fewer devices",
                      "strip search.kernpack --arch 90 -o hopper.kernpack");
    file(strip, "FILE");
    list(strip, "--arch", arguments_.architectures, "The devices to keep, as 80,90")
        ->delimiter(',')
        ->required();
    output(strip, "The package to write");
  }

  void add_tuning_commands() {
    auto& tune =
        add(app_, "tune", tune_command, "Find the fastest variants of calls on the present device",
            "tune ops.kernpack rms_norm type=bf16 --size rows=1,64,4096 --size width=1024,8192 -o "
            "ops.tuning");
    file(tune, "FILE");
    tune.add_option("KERNEL", arguments_.kernel, "Default: those recorded, or else all");
    tune.add_option("VALUES", arguments_.values, "As axis=value or axis=value,value");
    output(tune, "The file of results to add to");
    list(tune, "--size", arguments_.sizes,
         "A size's values, as rows=1,64 (default: those in the file)");
    recordings(tune);
    tune.add_option("--budget", arguments_.budget, "Candidates to try at each size (default: 256)")
        ->check(CLI::Range(1, 1'000'000));
    tune.add_option(
            "--tolerance", arguments_.tolerance,
            "How far a result may be from the default's, relative to it (default: by its type)")
        ->check(CLI::Range(0.0, 1.0));
    tune.add_option("--time-limit", arguments_.time_limit, "Seconds for one launch (default: 10)")
        ->check(CLI::Range(0.001, 1e6));
    tune.add_option("--l2", arguments_.l2, "Whether the L2 cache holds the arrays (default: cold)")
        ->check(CLI::IsMember({"cold", "warm"}));
    list(tune, "--dtype", arguments_.dtypes, "What an untyped array holds, as x=float16");
    list(tune, "--scratch", arguments_.scratch, "An array whose contents are no result");
    tune.add_option("--chart", arguments_.chart, "Also write the gains as SVG");
    list(tune, "--merge", arguments_.merged, "Add another file's results, and measure nothing")
        ->excludes("KERNEL", "--size", "--recording");
    tune.add_flag("--serve", arguments_.serve)->group("");
    jobs(tune);

    auto& worker = *app_.add_subcommand("tuning-worker")->group("");
    worker.callback([this] { chosen_ = tuning_worker_step; });
    file(worker, "FILE");
  }

  void add_machine_commands() {
    auto& cache =
        *app_.add_subcommand("cache", "Show, clear or fill the disk cache")->require_subcommand(1);
    names_.emplace_back("cache");
    add(cache, "info", cache_info_command, "Show its directory and size", "cache info");
    add(cache, "clear", cache_clear_command, "Remove every linked kernel", "cache clear");
    auto& warm = add(cache, "warm", cache_warm_command,
                     "Link kernels into it. An axis without a value or default takes every value",
                     "cache warm demo.kernpack scale type=f32,f16 --device 8.0,9.0");
    request(warm, true);
    model(warm)->needs(recordings(warm)->excludes("KERNEL", "--with"));
    jobs(warm);
    add(app_, "doctor", doctor_command, "Show the driver, devices, linkers and cache", "doctor");
  }

  void add_cmake_steps() {
    auto& steps = *app_.add_subcommand("cmake-step")->group("")->require_subcommand(1);
    const std::pair<const char*, Command> commands[] = {
        {"name", name_step}, {"settings", settings_step}, {"plan", plan_step},
        {"unit", unit_step}, {"view", view_step},         {"snippets", snippets_step},
        {"pack", pack_step}, {"import", import_step}};
    for (const auto& [name, command] : commands) {
      auto& step = add(steps, name, command, "", "");
      planning(step);
      jobs(step);
      list(step, "--default-arch", arguments_.default_architectures, "")->delimiter(',');
      list(step, "--search", arguments_.search_folders, "");
      step.add_flag("--external", arguments_.external);
      step.add_flag("--for-editors", arguments_.for_editors);
      step.add_flag("--takes-defaults", arguments_.takes_defaults);
      const std::pair<const char*, std::string*> options[] = {
          {"--output", &arguments_.output},  {"--folder", &arguments_.folder},
          {"--include", &arguments_.header}, {"--settings", &arguments_.settings},
          {"--unit", &arguments_.unit},      {"--depfile", &arguments_.depfile},
          {"--source", &arguments_.source},  {"--torch", &arguments_.torch_architectures}};
      for (const auto& [flag, field] : options) step.add_option(flag, *field);
    }
  }

  CLI::App app_{"Packages CUDA kernels ahead of time.", "kernpack"};
  Arguments arguments_;
  Command chosen_ = nullptr;
  std::vector<std::string> names_;
};

}  // namespace
}  // namespace kernpack::compiler

int main(int count, char** words) {
  using namespace kernpack::compiler;
  try {
    clean_up_on_signals();
    report_crashes();
    return CommandLine().run(count, words);
  } catch (const UsageError& error) {
    print_diagnostics(concat("kernpack: error: ", error.what(), "\nSee `kernpack --help`.\n"));
    return 2;
  } catch (const Failure& failure) {
    print_diagnostics(failure.what());
  } catch (const std::exception& error) {
    print_diagnostics(concat("kernpack: error: ", error.what(), '\n'));
  }
  return 1;
}
