// Writes the files that commands are asked for.
#pragma once

#include <string>
#include <string_view>

namespace kernpack::compiler {

/// Creates the folder, and writes all of the bytes or none, also if a signal comes meanwhile.
void write_output(const std::string& path, std::string_view bytes);

/// The same, but leaves the file and its time alone if it has these bytes already.
void write_if_changed(const std::string& path, std::string_view bytes);

/// Throws a UsageError if `output`, which `flag` gave, is a folder or the same file as `input`.
void refuse_overwriting(std::string_view flag, const std::string& output, const std::string& input);

}  // namespace kernpack::compiler
