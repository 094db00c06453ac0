// The process in which candidates run, so that none can harm the tuner.
#pragma once

#include <string>

namespace kernpack::compiler {

/// Answers the requests of a Measurer until it hangs up. Each is a list that begins with one of
/// "prepare", "load", "reference", "check" and "time".
void work_for_tuner(const std::string& package);

}  // namespace kernpack::compiler
