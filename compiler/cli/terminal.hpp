// Output for people: colour appears on a terminal only.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace kernpack::compiler {

/// To standard output. Throws if that cannot be written.
void print(std::string_view text);
/// To standard error, with the words "error:" and "warning:" in colour.
void print_diagnostics(std::string_view text);

/// Rows of cells, in aligned columns.
std::string table(const std::vector<std::vector<std::string>>& rows,
                  std::string_view indent = "  ");
/// As "1,033,432".
std::string grouped(std::uint64_t number);
/// As "1 unit" or "4 units".
std::string counted(std::uint64_t number, std::string_view noun);

/// One line that is rewritten as work begins, and erased at the end. Thread-safe.
class Progress {
 public:
  /// With `logs`, what is no terminal gets a line now and then.
  explicit Progress(bool logs = false) : logs_(logs) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void begin(std::string_view work, size_t total);

 private:
  std::mutex mutex_;
  size_t begun_ = 0;
  bool logs_;
  std::chrono::steady_clock::time_point next_line_;
};

}  // namespace kernpack::compiler
