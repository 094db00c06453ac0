// tune --serve: another program does the search. kernpack.Tuner is the one that speaks to it.
#pragma once

#include "tuning/tuner.hpp"

namespace kernpack::compiler {

/// Prints the candidates, and answers each line of JSON on standard input with one, until that
/// ends.
void serve_measurements(Tuner& tuner, TuningRun& run);

/// Prints it in the place of an answer.
void serve_error(const Error& error);

}  // namespace kernpack::compiler
