// The native form: PTX that was compiled without -rdc, and that is assembled as a whole.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "code/ptx.hpp"
#include "manifest/options.hpp"

namespace kernpack::compiler {

/// What nvcc gives ptxas for resolved options.
List native_flags(const Options& options);

/// The roots and all that they reach. Each other variable leaves a gap, because instructions hold
/// the offsets of constants and number the other variables.
std::string cut_whole(const detail::PtxModule& module, const detail::Names& roots);

using Renaming = std::map<std::string, std::string, std::less<>>;
std::string with_symbols_renamed(std::string_view ptx, const Renaming& renaming);

/// PTX itself, or that in a fatbin which is not compressed.
std::string ptx_in(std::string_view image);

}  // namespace kernpack::compiler
