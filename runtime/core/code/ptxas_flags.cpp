#include "code/ptxas_flags.hpp"

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

PtxasFlags sort_ptxas_flags(const std::vector<std::string>& words, bool other_level) {
  PtxasFlags flags;
  std::string level;
  for (size_t next = 0; next < words.size();) {
    std::string word = words[next++];
    // ptxas is given no file here, so a word without a dash is a value.
    const bool apart = next < words.size() && !words[next].starts_with('-');
    if (apart) word += '=' + words[next++];
    const std::string_view flag = std::string_view(word).substr(word.starts_with("--") ? 1 : 0);
    const auto is_among = [](std::string_view name, std::string_view list) {
      return contains(list, concat(' ', name, ' '));
    };
    const bool asks = flag.starts_with("-warn-") || is_among(flag, " -v -verbose ");
    flags.asks_for_report |= asks;
    if (asks || is_among(flag, " -w -disable-warnings -Werror -warning-as-error ") ||
        (flag.starts_with("-suppress-") && flag != "-suppress-debug-info")) {
      flags.reports.push_back(word);
    } else if (flag.starts_with("-opt-level") ||
               (flag.starts_with("-O") && !flag.starts_with("-Of"))) {
      level = concat("-O", flag.back());
    } else if (is_among(flag.substr(0, flag.find('=')),
                        " -lineinfo -generate-line-info -split-compile -m64 ")) {
      flags.harmless.push_back(word);
    } else if (!is_among(flag, " -regUsageLevel=5 -register-usage-level=5 -Ofc=0 ")) {
      flags.code.push_back(word);
    }
  }
  if (!level.empty() && (other_level || level != "-O3")) flags.code.push_back(level);
  if (!other_level && (level.empty() || level == "-O3")) {
    for (const char* name :
         {"-allow-expensive-optimizations=true", "--allow-expensive-optimizations=true"})
      std::erase(flags.code, name);
  }
  return flags;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
