#include "tuning/recording.hpp"

#include "base/settings.hpp"
#include "base/text.hpp"
#include "tuning/space.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

[[noreturn]] void refuse_record() {
  throw_error(ErrorCode::invalid_argument, "this record is damaged", "Remove it.");
}

std::string bytes_of_digits(std::string_view digits) {
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2) {
    const auto byte = parse_number<unsigned char>(digits.substr(i, 2), 16);
    if (!byte || digits.size() % 2 != 0) refuse_record();
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

void add_record(const PackageFile& file, const std::string& path, Recording& recording) {
  const std::string text = read_file(path);
  const std::vector<std::string_view> fields = split(trim(text), '|');
  if (fields.size() < 2 || !text.ends_with('\n')) refuse_record();
  if (!is_title_in(file, fields[0])) return;
  const bool is_call = ending_of(path) == ".call";
  Request request = request_titled(file, fields[0], is_call);
  const Capability device = Capability::parse(fields[1]);
  if (is_call) {
    RecordedCall call{std::string(fields[0]), device, {}, path.substr(0, path.rfind('.'))};
    for (size_t i = 2; i < fields.size(); ++i) call.arguments.push_back(bytes_of_digits(fields[i]));
    recording.calls.push_back(std::move(call));
    return;
  }
  if (fields.size() < 4) refuse_record();
  request.form = parse_form(fields[3]);
  recording.kernels.push_back({request, device, Architecture::parse(fields[2])});
}

}  // namespace

Recording read_recording(const PackageFile& file, const std::vector<std::string>& folders) {
  Recording recording;
  for (const std::string& folder : folders) {
    if (const auto status = file_status(folder); !status || !status->folder)
      throw_error(ErrorCode::invalid_argument, concat("'", folder, "' is not a directory"));
    for (const std::string& name : folder_entries(folder)) {
      if (ending_of(name) != ".call" && ending_of(name) != ".kernel") continue;
      const std::string path = concat(folder, folder.ends_with('/') ? "" : "/", name);
      try {
        add_record(file, path, recording);
      } catch (const Error& error) {
        throw Error(error.code(), concat(path, ": ", error.cause()), error.remedy());
      }
    }
  }
  if (recording.kernels.empty() && recording.calls.empty()) {
    throw_error(
        ErrorCode::invalid_argument,
        concat("'", join(folders, "', '"), "' has no record of package '", file.name(), "'"),
        "Run the program with KERNPACK_RECORD set to that directory.");
  }
  return recording;
}

}  // namespace kernpack::compiler
