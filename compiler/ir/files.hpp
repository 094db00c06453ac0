// Whole-file reads and writes that fail with an Error naming the file.
#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "errors.hpp"

namespace kernpack::ir {

[[nodiscard]] inline std::string read_file(const std::string& path) {
  if (std::filesystem::is_directory(path)) throw Error(path, "cannot read it: it is a directory");
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(path, std::string("cannot read it: ") + std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

inline void write_file(const std::string& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes << std::flush;
  if (!file) throw Error(path, std::string("cannot write it: ") + std::strerror(errno));
}

// The path of the output for module `index`: out.ptx, out.1.ptx, and so on.
[[nodiscard]] inline std::string numbered(std::filesystem::path path, std::size_t index) {
  if (index == 0) return path;
  return path.replace_extension(std::to_string(index) + path.extension().string());
}

}  // namespace kernpack::ir
