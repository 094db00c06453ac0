// The commands of the kernpack program. Each throws on failure.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace kernpack::compiler {

/// Whatever the command line gave. Each command reads the fields that it has flags for.
struct Arguments {
  /// The manifest, the package or the source.
  std::string file;
  std::string output;
  bool json = false;
  unsigned jobs = 0;

  std::vector<std::string> architectures, default_architectures, forms;
  std::vector<std::string> include_dirs, defines, nvcc_flags;
  std::string nvcc, host_compiler, launcher, python, header;

  std::string kernel;
  /// As axis=value.
  std::vector<std::string> values;
  /// As NAME=N.
  std::vector<std::string> sizes;
  /// As SLOT=FILE or SLOT=FILE:FUNCTION.
  std::vector<std::string> with, nvrtc_flags;
  std::vector<std::string> devices;
  std::string driver, emit, form;
  bool all = false;
  unsigned samples = 4;
  std::optional<double> fail_above;

  std::vector<std::string> recordings, merged, scratch;
  /// As ARRAY=TYPE.
  std::vector<std::string> dtypes;
  std::string model, chart, l2 = "cold";
  std::optional<double> tolerance;
  double time_limit = 10;
  size_t budget = 256;
  /// For kernpack.Tuner.
  bool serve = false;

  /// For the steps that CMake runs.
  std::string folder, settings, unit, depfile, source, torch_architectures;
  std::vector<std::string> search_folders;
  /// For kernpack.build, which reads what happens as JSON lines.
  bool events = false;
  bool external = false, for_editors = false, takes_defaults = false;
};

/// A command line that makes no sense, which gives exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void init_command(const Arguments& arguments);
void check_command(const Arguments& arguments);
void build_command(const Arguments& arguments);
void compare_command(const Arguments& arguments);
void list_command(const Arguments& arguments);
void explain_command(const Arguments& arguments);
void link_command(const Arguments& arguments);
void verify_command(const Arguments& arguments);
void extract_command(const Arguments& arguments);
void strip_command(const Arguments& arguments);
void tune_command(const Arguments& arguments);
/// `tune` starts this.
void tuning_worker_step(const Arguments& arguments);
void doctor_command(const Arguments& arguments);

void cache_info_command(const Arguments& arguments);
void cache_clear_command(const Arguments& arguments);
void cache_warm_command(const Arguments& arguments);
/// The line that `cache info` prints.
std::string describe_cache();

/// The steps that CMake runs.
void name_step(const Arguments& arguments);
void settings_step(const Arguments& arguments);
void plan_step(const Arguments& arguments);
void unit_step(const Arguments& arguments);
void pack_step(const Arguments& arguments);
void import_step(const Arguments& arguments);
/// Any unit step may start these.
void view_step(const Arguments& arguments);
void snippets_step(const Arguments& arguments);

}  // namespace kernpack::compiler
