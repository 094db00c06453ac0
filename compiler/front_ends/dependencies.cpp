#include "front_ends/dependencies.hpp"

#include <iomanip>
#include <set>
#include <sstream>

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

void note(Workspace& workspace, const std::set<std::string>& names) {
  const std::string own = fs::canonical(workspace.folder).string() + '/';
  for (const std::string& name : names) {
    const fs::path path = workspace.folder / name;
    std::error_code missing;
    const fs::path real = fs::canonical(path.parent_path(), missing) / path.filename();
    if (!missing && !real.string().starts_with(own) && fs::is_regular_file(real))
      workspace.dependencies.insert(real);
  }
  workspace.has_read_cpp = true;
}

}  // namespace

void read_depfile(Workspace& workspace, std::string_view text) {
  std::set<std::string> names;
  // nvcc writes one path a line, and escapes nothing but blanks.
  for (std::string_view line : split(text.substr(text.find(':') + 1), '\n')) {
    line = trim(line);
    if (line.ends_with('\\')) line = trim(line.substr(0, line.size() - 1));
    names.insert(replace_all(std::string(line), "\\ ", " "));
  }
  note(workspace, names);
}

void read_line_markers(Workspace& workspace, std::string_view preprocessed) {
  std::set<std::string> names;
  for (const std::string_view line : split(preprocessed, '\n')) {
    // A file begins with `# 1 "name" 1`, and perhaps more numbers.
    if (!line.starts_with("# 1 \"")) continue;
    std::string name;
    int flag = 0;
    std::istringstream(std::string(line.substr(4))) >> std::quoted(name) >> flag;
    if (flag == 1) names.insert(name);
  }
  note(workspace, names);
}

}  // namespace kernpack::compiler
