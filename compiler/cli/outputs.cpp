#include "cli/outputs.hpp"

#include <filesystem>

#include "base/system.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "tools/process.hpp"

namespace kernpack::compiler {

using namespace detail;
namespace fs = std::filesystem;

void write_output(const std::string& path, std::string_view bytes) {
  make_folders(folder_of(path), false);
  // A pipe may block for good, and leaves no partial file.
  if (std::error_code unknown; fs::is_other(path, unknown)) return write_file(path, bytes);
  const auto held = hold_off_signals();
  // /dev/stdout is a link to a file if the output is redirected, and must not itself be replaced.
  const bool is_stream = folder_of(path) == "/dev" || folder_of(path) == "/dev/fd";
  write_file(is_stream ? fs::weakly_canonical(path).string() : path, bytes);
}

void write_if_changed(const std::string& path, std::string_view bytes) {
  const auto status = file_status(path);
  if (!status || status->size != bytes.size() || read_file(path) != bytes)
    write_output(path, bytes);
}

void refuse_overwriting(std::string_view flag, const std::string& output,
                        const std::string& input) {
  if (output.empty()) return;
  if (fs::is_directory(output)) throw UsageError(concat(flag, " names a directory"));
  if (std::error_code missing; fs::equivalent(output, input, missing)) {
    throw UsageError(concat(flag, " names '", input, "', which is an input"));
  }
}

}  // namespace kernpack::compiler
