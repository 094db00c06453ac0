#include "code/glue.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

std::string ptx_parameter(std::uint32_t size, std::string_view name) {
  if (size == 4 || size == 8) return concat(".param .b", 8 * size, ' ', name);
  return concat(".param .align 4 .b8 ", name, '[', size, ']');
}

}  // namespace

// The names keep clear of those that people give to macros, such as N and T.
const char* const signature_traits = R"(namespace kernpack_glue {
template <int At_, class First_, class... Rest_> struct Nth : Nth<At_ - 1, Rest_...> {};
template <class First_, class... Rest_> struct Nth<0, First_, Rest_...> { using Found = First_; };
template <class Function_> struct Types;
template <class Result_, class... List_> struct Types<Result_(List_...)> {
  using Signature = Result_(List_...);
  using Result = Result_;
  template <int At_> using Parameter = typename Nth<At_, List_..., void>::Found;
};
}  // namespace kernpack_glue
)";

std::string parameter_list(std::string_view types, size_t count) {
  std::string list;
  for (size_t i = 0; i < count; ++i) {
    list += concat(i > 0 ? ", " : "", types, "::Parameter<", i, "> arg", i, '_');
  }
  return list;
}

std::string argument_list(std::string_view types, size_t count) {
  std::string list;
  for (size_t i = 0; i < count; ++i) {
    list +=
        concat(i > 0 ? ", " : "", "static_cast<", types, "::Parameter<", i, ">&&>(arg", i, "_)");
  }
  return list;
}

std::string slot_definition(std::string_view function, std::string_view types, size_t parameters,
                            std::string_view callee) {
  if (function.starts_with("::")) function.remove_prefix(2);
  return concat(contains(function, "<") ? "template <> " : "", "__device__ ", types, "::Result ",
                function, '(', parameter_list(types, parameters), ") { return ", callee, '(',
                argument_list(types, parameters), "); }\n");
}

std::string probe_source(const std::vector<std::string>& symbols) {
  std::string source;
  for (const std::string& symbol : symbols) {
    source += concat("extern \"C\" __device__ void ", symbol, "();\n");
  }
  return concat(source, "__device__ void (*", probe_prefix, checksum(source) % 1'000'000'000,
                "[])() = {", join(symbols), "};\n");
}

std::string stub_ptx(std::string_view symbol, const Prototype& prototype) {
  const std::uint32_t result = prototype.result.size;
  size_t count = 0;
  const std::string parameters = join(prototype.parameters, ", ", [&](ValueType type) {
    return ptx_parameter(type.size, concat('p', count++));
  });
  return concat(".version 6.3\n.target sm_50\n.address_size 64\n.visible .func ",
                result == 0 ? "" : concat('(', ptx_parameter(result, "result"), ") "), symbol, '(',
                parameters, ")\n{\ntrap;\n}\n");
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
