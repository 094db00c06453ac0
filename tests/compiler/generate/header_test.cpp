// Typed launchers: what compiles, and what a person reads when it does not.
#include "generate/header.hpp"

#include "compiler/planning.hpp"
#include "compiler/project.hpp"
#include "manifest/signature.hpp"
#include "pack/package_writer.hpp"

namespace {

using namespace kernpack::compiler;
using namespace kernpack::detail;

class Header : public Project {
 protected:
  Header() {
    const std::string index = serialise(make_index(plan_of(R"(package: p
axes:
  type: {f32: {T: float}, i32: {T: int}, exact: {T: float}}
  size: [64, 128]
  mode: [no, null, 1d, int, default]
  bits: [8, 16]
  plain: [float, double]
  whole: [int, char]
  pointer: {to_int: {P: int*}}
kernels:
  k: {sources: k.cu, entry: 'k<$size, $mode>', signature: 'void(const $T* in, int count)', defaults: {mode: int}}
  pasted: {sources: k.cu, signature: 'void(uint${bits}_t, $plain, const $P)'}
  member: {sources: k.cu, signature: 'void(const ::std::make_unsigned<$whole>::type*, std::integral_constant<int, $size>::value_type)'}
  bare: {sources: k.cu})")));
    write("p.hpp", generate_header(*flatbuffers::GetRoot<format::Index>(index.data())));
  }

  [[nodiscard]] Outcome compile(const std::string& body, const std::string& standard = "20") const {
    write("main.cpp",
          "#include \"p.hpp\"\nvoid use([[maybe_unused]] const float* f, [[maybe_unused]] const "
          "int* i) {\n" +
              body + "\n}\n");
    return run({KERNPACK_CXX, "-std=c++" + standard, "-fsyntax-only", "-Wall", "-Wextra",
                "-Wshadow", "-Werror", concat("-I", KERNPACK_SOURCE, "/runtime/include"),
                "main.cpp"});
  }
};

TEST_F(Header, RightCallsCompileWithoutAWarning) {
  output_of(compile(R"(
    p::k<int>({.size = 64}).launch({.grid = {size_t{2}, 3}, .block = 64}, i, 1);
    p::k<float>({.type = p::Type::exact, .size = 128, .mode = p::Mode::_1d}).launch({}, f, 1);
    p::k<int>({.size = 64, .mode = p::Mode::default_}, {.instant_start = true}).launch({}, nullptr, 1);
    static_assert(std::is_same_v<decltype(p::pasted<16, double, int*>()), kernpack::TypedKernel<void(uint16_t, double, const int*)>>);
    static_assert(std::is_same_v<decltype(p::member<64, int>()), kernpack::TypedKernel<void(const unsigned*, int)>>);
    p::bare().launch({}, f, 2.0);)"),
            true);
}

TEST(Signature, OnlyDependentTypesGetTypename) {
  const std::pair<const char*, const char*> rewrites[] = {
      {"void(G<T>::P p, T::Q)", "void(typename G<T>::P p, typename T::Q)"},
      {"void(const ::a::G<b::X<T>>::P::R*)", "void(const typename ::a::G<b::X<T>>::P::R*)"},
      {"void(G<T>::P<1>::Q)", "void(typename G<T>::template P<1>::Q)"}};
  for (const auto& [text, expected] : rewrites) {
    EXPECT_EQ(with_dependent_types(text, {"T"}), expected);
    EXPECT_EQ(with_dependent_types(expected, {"T"}), expected);
  }
  for (const char* text : {"void(T, G<int>::P)", "void(A<G<T>::size>)", "void(a::G<T>, int T::*)",
                           "void(T (&)[G<T>::size])"}) {
    EXPECT_EQ(with_dependent_types(text, {"T"}), text);
  }
}

TEST_F(Header, Cpp17IsEnough) {
  output_of(compile("p::k<int>({{}, 64}).launch({1, 64}, i, 1);", "17"), true);
}

TEST_F(Header, EachMisuseIsACompileErrorThatSaysWhatIsWrong) {
  const std::pair<const char*, const char*> misuses[] = {
      {"p::k<int>({});", "p::k needs a value for axis 'size'"},
      {"p::k<float>({.size = 64});", "p::k needs a value for axis 'type'"},
      {"p::k<double>({.size = 64});", "are not on axis 'type', which has T = float; T = int"},
      {"p::k<int>({.size = 64}).launch({}, f, 1);", "const int*"}};
  for (const auto& [code, message] : misuses)
    EXPECT_THAT(output_of(compile(code), false), HasSubstr(message));
}

}  // namespace
