// Turns a failure of nvcc into an error at the manifest's line.
#pragma once

#include <exception>
#include <set>
#include <string>

#include "generate/unit_source.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// The names of the slots' functions that were defined in the wrong namespace.
struct WrongGuesses : std::exception {
  explicit WrongGuesses(std::set<std::string> all) : names(std::move(all)) {}

  std::set<std::string> names;
};

/// Calls `compile`, which uses the preamble, until it has guessed right.
template <class Compile>
auto until_guessed(Preamble& preamble, const Compile& compile) {
  for (;;) {
    try {
      return compile();
    } catch (const WrongGuesses& wrong) {
      for (const std::string& name : wrong.names) ++preamble.wrong_guesses[name];
    }
  }
}

/// Ends the step with the first error, unless that is from a wrong guess. `output` is what nvcc
/// said of `source`.
[[noreturn]] void refuse_compilation(Workspace& workspace, const UnitSource& source,
                                     const std::string& output);

}  // namespace kernpack::compiler
