#include "manifest/languages.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr LanguageTraits languages[] = {
    {Language::cuda, "CUDA C++", ".cu .cuh .cpp .h .hpp",
     ".c .cc .cp .cxx .c++ .C .CC .CPP .CU .cup .H .HPP .hh .hp .hxx .h++ .hcu .cuhpp .inl .cuinl "
     ".inc .icc .ii .ipp .ixx .tcc .tpp .txx .def"},
    {Language::ir, "LLVM IR", ".ll .bc"},
    {.language = Language::python,
     .name = "Python",
     .extensions = ".py",
     .typed_by_signature = true},
    {.language = Language::ready_made,
     .name = "ready-made code",
     .extensions = ".ptx .ltoir .cubin .fatbin .o .a",
     .compiled = false},
};

}  // namespace

const LanguageTraits* traits_of(std::string_view path) {
  const std::string_view ending = ending_of(path);
  // A variable may yet bring one.
  if (ending.empty()) return contains(path, "$") ? nullptr : &languages[0];
  for (const LanguageTraits& each : languages) {
    for (const std::string_view list : {each.extensions, each.rarer_extensions}) {
      if (std::ranges::count(split(list, ' '), ending) > 0) return &each;
    }
  }
  return nullptr;
}

std::optional<Language> language_of(std::string_view path) {
  const LanguageTraits* const traits = traits_of(path);
  return traits != nullptr ? std::optional(traits->language) : std::nullopt;
}

std::string list_extensions(std::optional<Language> language) {
  std::vector<std::string_view> all;
  for (const LanguageTraits& each : languages) {
    if (language.value_or(each.language) != each.language) continue;
    for (const std::string_view extension : split(each.extensions, ' ')) all.push_back(extension);
  }
  const std::string_view last = all.back();
  all.pop_back();
  return concat(join(all), all.empty() ? "" : " or ", last);
}

}  // namespace kernpack::compiler
