// Runs kernpack-ir, nvcc and nvJitLink for the tests.
#include "toolchain.hpp"

#include <fcntl.h>
#include <nvJitLink.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

namespace kernpack::ir_test {
namespace {

namespace fs = std::filesystem;

const fs::path& scratch() {
  static const struct Folder {
    fs::path path = fs::temp_directory_path() / fmt::format("kernpack-ir-test-{}", getpid());
    ~Folder() { fs::remove_all(path); }
  } folder;
  fs::create_directories(folder.path);
  return folder.path;
}

// Returns the exit status, or -1 after a signal, and what went to standard error.
std::pair<int, std::string> execute(Strings command) {
  const std::string log = scratch() / "stderr";
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int failure =
      posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return {-1, "cannot start " + command.front()};
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(log)};
}

bool contains(const Strings& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

template <typename Size, typename Get>
std::string fetch(nvJitLinkHandle handle, Size size_of, Get get) {
  std::size_t size = 0;
  size_of(handle, &size);
  std::string bytes(size, '\0');
  get(handle, bytes.data());
  return bytes;
}

}  // namespace

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string write_file(const std::string& name, const std::string& text) {
  const fs::path path = scratch() / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

std::string case_file(const std::string& name) { return KERNPACK_CASES "/" + name; }

std::string corpus_file(const std::string& name) { return KERNPACK_CORPUS "/" + name; }

bool has_numba() { return execute({KERNPACK_PYTHON, "-c", "import numba_cuda"}).first == 0; }

Outcome run(const Strings& arguments, const std::string& arch) {
  const fs::path folder = scratch() / "out";
  fs::remove_all(folder);
  fs::create_directories(folder);
  std::map<std::string, std::string> defaults = {{"--arch", arch},
                                                 {"--nvvm", KERNPACK_NVVM},
                                                 {"--libdevice", KERNPACK_LIBDEVICE},
                                                 {"--python", KERNPACK_PYTHON},
                                                 {"--ptx", folder / "out.ptx"},
                                                 {"--describe", folder / "out.json"},
                                                 {"--depfile", folder / "out.d"},
                                                 {"--dump", scratch() / "dump.ll"}};
  if (!contains(arguments, "--debug")) defaults["--ltoir"] = folder / "out.ltoir";
  Strings command = {KERNPACK_IR};
  command.insert(command.end(), arguments.begin(), arguments.end());
  for (const auto& [option, value] : defaults) {
    if (!contains(arguments, option)) command.insert(command.end(), {option, value});
  }
  Outcome outcome;
  std::tie(outcome.status, outcome.errors) = execute(command);
  for (const auto& entry : fs::directory_iterator(folder)) {
    outcome.files.push_back(entry.path().filename());
  }
  std::ranges::sort(outcome.files);
  if (outcome.status != 0) return outcome;

  const auto description = nlohmann::json::parse(read_file(folder / "out.json"));
  for (const auto& path : description.at("ptx")) outcome.modules.push_back(read_file(path));
  description.at("symbols").get_to(outcome.symbols);
  description.at("prototypes").get_to(outcome.prototypes);
  outcome.ptx = outcome.modules.at(0);
  outcome.ltoir = read_file(folder / "out.ltoir");
  outcome.depfile = read_file(folder / "out.d");
  outcome.dump = read_file(scratch() / "dump.ll");
  return outcome;
}

Outcome compile(const Strings& arguments, const std::string& arch) {
  Outcome outcome = run(arguments, arch);
  if (outcome.status != 0) throw std::runtime_error("sm_" + arch + ": " + outcome.errors);
  return outcome;
}

std::string kernel_file(const std::string& body, const std::string& rest) {
  return write_file("kernel.ll", "define void @k(ptr %p, ptr %q, i32 %n, float %x) {\n" + body +
                                     "\nret void\n}\n" + rest);
}

std::string nvcc_ltoir(const std::string& source, const std::string& flag) {
  const std::string output = scratch() / "nvcc.ltoir";
  const auto [status, errors] =
      execute({KERNPACK_NVCC, "-rdc=true", "-ltoir", "-dlto", flag, "-arch=sm_75",
               write_file("nvcc.cu", source), "-o", output});
  if (status != 0) throw std::runtime_error(errors);
  return read_file(output);
}

std::string link(const Strings& inputs, const std::string& arch, const Strings& options) {
  const std::string target = "-arch=sm_" + arch;
  std::vector<const char*> flags = {target.c_str(), "-no-cache"};
  for (const std::string& option : options) flags.push_back(option.c_str());
  nvJitLinkHandle handle = nullptr;
  if (nvJitLinkCreate(&handle, flags.size(), flags.data()) != NVJITLINK_SUCCESS) {
    throw std::runtime_error("nvJitLink rejects its options");
  }
  const std::unique_ptr<nvJitLinkHandle, decltype(&nvJitLinkDestroy)> owner(&handle,
                                                                            nvJitLinkDestroy);
  const bool added = std::ranges::all_of(inputs, [&](const std::string& input) {
    return nvJitLinkAddData(handle, NVJITLINK_INPUT_ANY, input.c_str(), input.size(), "input") ==
           NVJITLINK_SUCCESS;
  });
  const bool linked = added && nvJitLinkComplete(handle) == NVJITLINK_SUCCESS;
  const std::string log = fetch(handle, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog);
  if (!linked || log.find("error") != std::string::npos) {
    throw std::runtime_error("nvJitLink for sm_" + arch + ": " + log);
  }
  return contains(options, "-ptx")
             ? fetch(handle, nvJitLinkGetLinkedPtxSize, nvJitLinkGetLinkedPtx)
             : fetch(handle, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
}

std::string link_to_ptx(const Strings& inputs, const std::string& arch, Strings options) {
  options.insert(options.end(), {"-lto", "-ptx"});
  return link(inputs, arch, options);
}

}  // namespace kernpack::ir_test
