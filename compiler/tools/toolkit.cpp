#include "tools/toolkit.hpp"

#include <algorithm>
#include <atomic>

#include <kernpack/error.hpp>

#include "base/settings.hpp"
#include "base/system.hpp"
#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "manifest/diagnostics.hpp"
#include "manifest/nvcc_grammar.hpp"

// What the toolkit and Debian call this processor. CUDA 12 for Jetson has aarch64-linux instead.
#ifdef __aarch64__
#define KERNPACK_CUDA_TARGET "sbsa-linux"
#define KERNPACK_MULTIARCH "aarch64-linux-gnu"
#else
#define KERNPACK_CUDA_TARGET "x86_64-linux"
#define KERNPACK_MULTIARCH "x86_64-linux-gnu"
#endif

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

constexpr CudaVersion oldest_toolkit = {12, 9};

std::string name_of_nvcc(const std::string& given) {
  const std::vector<std::string> command = compiler_in_environment();
  return given.empty() && !command.empty() ? command[0] : given;
}

std::optional<CudaVersion> version_of(const fs::path& nvcc) {
  const std::string banner = run({{nvcc, "--version"}}).output;
  const size_t release = banner.find("release ");
  const std::string number = release == std::string::npos ? "" : banner.substr(release + 8);
  return CudaVersion::parse(number.substr(0, number.find(',')));
}

/// NVIDIA's wheel puts nvcc in site-packages/nvidia/cu13/bin, and kernpack's puts this program in
/// site-packages/kernpack/bin.
fs::path nvcc_from_pip() {
  for (const std::string& program : {program_path_as_started(), program_path()}) {
    const fs::path prefix = fs::path(program).parent_path().parent_path();
    const fs::path nvcc = find_program(prefix.parent_path() / "nvidia/cu13/bin/nvcc");
    if (prefix.filename() == "kernpack" && !nvcc.empty()) return nvcc;
  }
  return {};
}

fs::path find_nvcc(const std::string& named) {
  if (!named.empty()) return find_program(named);
  fs::path from_pip = nvcc_from_pip();
  for (const std::string& name : {std::string("nvcc"), environment("CUDA_HOME") + "/bin/nvcc",
                                  environment("CUDA_PATH") + "/bin/nvcc"}) {
    fs::path path = find_program(name);
    if (!path.empty() && (from_pip.empty() || version_of(path) >= oldest_toolkit)) return path;
  }
  return from_pip.empty() ? find_program("/usr/local/cuda/bin/nvcc") : from_pip;
}

[[noreturn]] void fail(const std::string& message) {
  throw Failure("kernpack: error: " + message + '\n');
}

/// What is called nvcc may be a script that starts the real one elsewhere, which then has to be
/// asked. It tries its host compiler and prints its settings before it refuses the input.
fs::path root_of(const fs::path& nvcc, const std::string& host_compiler) {
  fs::path bin = nvcc.parent_path();
  if (fs::exists(bin / "nvcc.profile")) return bin.parent_path();
  const ScratchFolder scratch;
  Command command{{nvcc, "-v", "settings"}, {}, {"TMPDIR=" + scratch.path().string()}};
  if (!host_compiler.empty()) command.arguments.push_back("-ccbin=" + host_compiler);
  constexpr std::string_view setting = "#$ _HERE_=";
  const std::string settings = run(command).output;
  for (const std::string_view line : split(settings, '\n')) {
    if (line.starts_with(setting)) bin = fs::weakly_canonical(line.substr(setting.size()));
  }
  return bin.parent_path();
}

}  // namespace

std::vector<std::string> compiler_in_environment() {
  const std::string text = environment("CUDACXX");
  return text.empty() || find_program(text).empty() ? shell_words(text) : std::vector{text};
}

bool is_sccache(const std::vector<std::string>& launcher) {
  return std::ranges::any_of(
      launcher, [](const std::string& word) { return fs::path(word).filename() == "sccache"; });
}

Toolkit::Toolkit(const std::string& nvcc, const std::string& host_compiler,
                 const std::vector<std::string>& launcher)
    : nvcc_(find_nvcc(name_of_nvcc(nvcc))) {
  if (is_sccache(launcher) && !find_program(launcher[0]).empty()) ptxas_launcher_ = launcher;
  if (nvcc_.empty()) {
    const std::string named = name_of_nvcc(nvcc);
    fail(named.empty()
             ? "nvcc was not found. Put it on the PATH, or name it with --nvcc or CUDACXX. With "
               "kernpack's wheel, the extra [cu13] brings one; NVIDIA's wheels for CUDA 12 have "
               "none."
             : concat("there is no nvcc at '", named, "'",
                      nvcc.empty() ? ", which CUDACXX names" : ""));
  }
  // nvcc finds its own parts from the path that it is called by, so links to it do not work.
  if (fs::canonical(nvcc_).filename() == "nvcc") nvcc_ = fs::canonical(nvcc_);
  const auto version = version_of(nvcc_);
  if (!version) fail(concat("'", nvcc_.string(), "' is no nvcc"));
  version_ = *version;
  if (version_ < oldest_toolkit) {
    fail(concat("'", nvcc_.string(), "' is CUDA ", version_.name(), "; kernpack needs ",
                oldest_toolkit.name(), " or later"));
  }
  root_ = root_of(nvcc_, host_compiler);
}

std::optional<Toolkit> Toolkit::find(const std::string& nvcc) {
  if (nvcc.empty() && find_nvcc(name_of_nvcc(nvcc)).empty()) return std::nullopt;
  return Toolkit(nvcc);
}

std::vector<Capability> Toolkit::devices() const {
  const Outcome listed = run({{nvcc_, "--list-gpu-code"}});
  std::vector<Capability> devices;
  for (const std::string_view line : split(listed.output, '\n')) {
    const auto number = line.starts_with("sm_") ? parse_number<int>(line.substr(3)) : std::nullopt;
    if (number) devices.push_back(Architecture{*number}.capability());
  }
  if (devices.empty())
    fail(concat("'", nvcc_.string(), "' lists no architectures:\n", listed.output));
  std::ranges::sort(devices, {}, &Capability::number);
  return devices;
}

std::string Toolkit::program(const std::string& name) const {
  const fs::path beside = root_ / "bin" / name;
  return fs::exists(beside) ? beside.string() : name;
}

Outcome Toolkit::ptxas(const std::vector<std::string>& flags, const std::string& stem,
                       const fs::path& folder) const {
  const auto attempt = [&](std::vector<std::string> words) {
    words.push_back(program("ptxas"));
    words.insert(words.end(), flags.begin(), flags.end());
    // sccache looks for the input third from the end.
    words.insert(words.end(), {stem + ".ptx", "-o", stem + ".cubin"});
    return run({words, folder});
  };
  if (!ptxas_launcher_.empty()) {
    if (Outcome outcome = attempt(ptxas_launcher_); outcome.succeeded) return outcome;
  }
  return attempt({});
}

std::vector<fs::path> Toolkit::include_dirs() const {
  std::vector<fs::path> folders;
  for (const char* name :
       {"targets/" KERNPACK_CUDA_TARGET "/include", "targets/aarch64-linux/include", "include"}) {
    if (!fs::exists(root_ / name / "cuda_runtime.h")) continue;
    folders.push_back(fs::canonical(root_ / name));
    if (fs::exists(folders[0] / "cccl")) folders.push_back(folders[0] / "cccl");
    break;
  }
  return folders;
}

fs::path Toolkit::library(const std::string& name) const {
  // Debian keeps the libraries under the prefix of the script that starts nvcc.
  for (const fs::path& prefix : {root_, nvcc_.parent_path().parent_path()}) {
    for (const char* folder :
         {"lib64", "lib", "nvvm/lib64", "nvvm/libdevice", "lib/" KERNPACK_MULTIARCH,
          "targets/" KERNPACK_CUDA_TARGET "/lib", "targets/aarch64-linux/lib"}) {
      if (fs::exists(prefix / folder / name)) return prefix / folder / name;
    }
  }
  return {};
}

NvidiaLibrary Toolkit::nvjitlink() const {
  const fs::path own = library(concat("libnvJitLink.so.", version_.major));
  const auto found =
      own.empty() ? find_nvjitlink(version_, nvjitlink_setting()) : describe_nvjitlink(own);
  if (!found || found->version < version_ || found->version.major != version_.major) {
    fail(concat("building needs nvJitLink ", version_.name(),
                " for its trial links. Install it beside nvcc ",
                "(conda: libnvjitlink; pip: nvidia-nvjitlink), or name it in KERNPACK_NVJITLINK."));
  }
  return *found;
}

std::string Toolkit::wrap(std::string_view code, Form form, Architecture architecture,
                          const fs::path& folder, const std::vector<std::string>& flags) const {
  static std::atomic<unsigned> counter = 0;
  const fs::path own = folder / concat("wrap-", counter++);
  fs::create_directories(own);
  const std::string kind = form == Form::lto ? "nvvm" : "ptx";
  // CUDA 12.9's fatbinary drops the first line of PTX, even if that is the .version.
  write_file(own / "code", concat(form == Form::ptx ? "\n" : "", code));
  Command command{{program("fatbinary"), "-64", "--create=fatbin",
                   concat("--image3=kind=", kind, ",sm=", architecture.name(), ",file=code")},
                  own};
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  const Outcome outcome = run(command);
  if (!outcome.succeeded) fail("fatbinary failed:\n" + outcome.output);
  std::string fatbin = read_whole_code(own / "fatbin");
  fs::remove_all(own);
  return fatbin;
}

std::string read_whole_code(const fs::path& path) {
  std::string code = read_file(path);
  try {
    is_cubin(code) ? check_elf(code) : static_cast<void>(read_fatbin(code));
  } catch (const Error&) {
    fail(concat("'", path.string(), "' was cut short; the disk may be full"));
  }
  return code;
}

}  // namespace kernpack::compiler
