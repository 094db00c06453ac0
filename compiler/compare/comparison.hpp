// One combination of a package beside what plain nvcc makes of the same sources.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compare/machine_code.hpp"
#include "package/request.hpp"
#include "pipeline/build.hpp"

namespace kernpack::compiler {

struct Measured {
  MachineCode code;
  /// What nvcc took to compile it, or what a first use takes to link or assemble it.
  double seconds = 0;
};

struct Comparison {
  std::uint32_t kernel = 0;
  detail::Values values;
  Architecture architecture;
  bool has_slots = false;
  /// Why there is nothing below.
  std::string obstacle = {};
  /// The route that the device takes, and its code.
  std::string route = {};
  Measured chosen = {};
  /// The code of each form that the package has.
  std::map<Form, MachineCode> forms = {};
  Measured plain = {};
  /// Its cubin as `--compress-mode=size` stores it.
  std::uint64_t plain_stored_bytes = 0;

  [[nodiscard]] double excess() const {
    return obstacle.empty() ? excess_over(plain.code, chosen.code) : 0;
  }
};

/// `file` was built by `build`, and `plan` is its plan.
Comparison compare(const Build& build, const Plan& plan, const detail::PackageFile& file,
                   const detail::Request& request, Capability device);

struct Advice {
  /// Empty if the kernel's forms serve well.
  std::vector<Form> forms;
  std::string text;
};

/// For the comparisons of one kernel. `tolerance` is in percent.
Advice advise(const std::vector<Comparison>& comparisons, double tolerance);

}  // namespace kernpack::compiler
