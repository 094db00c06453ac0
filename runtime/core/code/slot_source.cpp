#include "code/slot_source.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "code/glue.hpp"
#include "code/ptx_tokens.hpp"
#include "nvidia/standard_headers.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

namespace {

/// Takes the next word or mark of C++ from `rest`. Empty at the end.
std::string_view take_token(std::string_view& rest) {
  rest = skip_to_token(rest);
  const size_t word = std::ranges::find_if_not(rest, is_word_character) - rest.begin();
  const std::string_view token = rest.substr(0, std::max<size_t>(word, 1));
  rest.remove_prefix(token.size());
  return token;
}

/// `class` or `auto` for each argument in `<...>`.
std::string template_parameters(std::string_view arguments) {
  std::string list;
  int depth = 0;
  for (auto token = take_token(arguments); !token.empty(); token = take_token(arguments)) {
    depth += token == "<" ? 1 : token == ">" ? -1 : 0;
    if (depth != 1 || (token != "<" && token != ",")) continue;
    std::string_view ahead = arguments;
    const std::string_view first = take_token(ahead);
    if (first.empty() || first == ">") continue;
    const bool is_value = is_digit(first[0]) || first == "-" || first == "true" || first == "false";
    list += is_value ? "auto, " : "class, ";
  }
  return list;
}

/// Only the template's own declaration would give its symbol. So a stand-in is declared, with a
/// further parameter that keeps the two symbols apart.
std::string bare_declaration(const SlotFunction& spec, const std::string& types) {
  const std::string_view name = trim(spec.function.substr(0, spec.function.find('<')));
  std::vector<std::string_view> words = split(name, ':');
  std::string text = spec.symbol.starts_with("_Z") ? "" : "extern \"C\" ";
  if (name.size() < spec.function.size())
    text = concat("template <", template_parameters(spec.function.substr(name.size())),
                  "class = ", types, "> ");
  text += concat("__device__ ::", types, "::Signature ", words.empty() ? "" : words.back(), ';');
  for (size_t outer = words.size(); outer > 1; --outer)
    text = concat("namespace ", words[outer - 2], " { ", text, " }");
  return text + '\n';
}

}  // namespace

std::string types_of_function(size_t position) { return concat("kernpack_slot", position); }

Surroundings surroundings_of(const std::vector<SlotFunction>& functions,
                             std::string_view declarations, bool bare) {
  Surroundings text;
  for (const SlotFunction& spec : functions) text.before += includes_for(spec.signature);
  text.before += concat(declarations, "\n#line 1 \"<the slot's signature>\"\n", signature_traits);
  for (size_t i = 0; i < functions.size(); ++i) {
    const SlotFunction& spec = functions[i];
    const std::string types = types_of_function(i);
    text.before += concat("using ", types, " = kernpack_glue::Types<", spec.signature, ">;\n");
    const auto address = [&](std::string_view name) {
      return concat("static_cast<", types, "::Signature*>(&", name, ')');
    };
    if (!bare) {
      text.before += concat("static_assert(sizeof(", address(spec.function), ") != 0);\n");
      if (!spec.given.empty())
        text.after += slot_definition(spec.function, types, spec.parameters, address(spec.given));
      continue;
    }
    if (spec.given.empty()) text.before += bare_declaration(spec, types);
    if (spec.given.empty() && !contains(spec.function, "<")) continue;
    text.after +=
        "extern \"C\" " + slot_definition(spec.symbol, types, spec.parameters,
                                          address(spec.given.empty() ? spec.function : spec.given));
  }
  return text;
}

std::string includes_for(std::string_view signature) {
  constexpr std::pair<std::string_view, std::string_view> headers[] = {
      {"__half half", "cuda_fp16.h"}, {"__nv_bfloat16 nv_bfloat16", "cuda_bf16.h"},
      {"__nv_fp8", "cuda_fp8.h"},     {"__nv_fp6", "cuda_fp6.h"},
      {"__nv_fp4", "cuda_fp4.h"},     {"cuComplex cuFloatComplex cuDoubleComplex", "cuComplex.h"}};
  std::string text;
  const auto include = [&](std::string_view header) {
    text += concat("#if __has_include(<", header, ">)\n#include <", header, ">\n#endif\n");
  };
  for (std::string_view rest = signature; !rest.empty();) {
    const std::string_view token = take_token(rest);
    const std::string_view before =
        signature.substr(0, signature.size() - rest.size() - token.size());
    if (before.ends_with("cuda::std::"))
      include(concat("cuda/std/", token == "pair" ? "utility" : token));
    if (is_standard_integer(token) && (before.ends_with("std::") || !token.starts_with("size")))
      include("cstdint");
    for (const auto& [starts, header] : headers) {
      for (const std::string_view start : split(starts, ' ')) {
        const bool is_own = token.starts_with("__") || token.size() <= start.size() + 1;
        if (token.starts_with(start) && is_own && !before.ends_with("::")) include(header);
      }
    }
  }
  return text;
}

std::string without_integer_typedefs(std::string_view source) {
  std::string text;
  const char* copied = source.begin();
  std::string_view statement;
  std::string_view last;
  std::string_view name;
  int depth = 0;
  std::string_view rest = source;
  for (auto token = take_token(rest); !token.empty();
       last = std::exchange(token, take_token(rest))) {
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
    if (token == "typedef" || token == "using") statement = token;
    if ((token == ";" && statement == "typedef") || (token == "=" && statement == "using"))
      name = last;
    if (token != ";") continue;
    if (depth == 0 && is_standard_integer(name)) {
      const std::string own = concat("kernpack_own_", name, '_', text.size());
      text += concat(std::string_view(copied, name.begin()), own,
                     std::string_view(name.end(), token.end()), " static_assert(sizeof(", own,
                     ") == sizeof(", name, ") && (", own, "(-1) < 1) == (", name,
                     "(-1) < 1), \"this is not ", name, "\");");
      copied = token.end();
    }
    statement = name = {};
  }
  return text.append(copied, source.end());
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
