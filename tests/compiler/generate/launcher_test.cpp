// What the compilers make of launchers.
#include "compiler/project.hpp"

namespace {

class Launchers : public Project {
 protected:
  [[nodiscard]] Outcome compiled(const std::string& compiler, const std::string& source) const {
    write("user.cpp", source);
    return compile_user(compiler, {"-Wall", "-Werror"});
  }
};

TEST_F(Launchers, AnExactLaunchConvertsNothing) {
  const auto launching = [&](const std::string& call) {
    return compiled(KERNPACK_CXX,
                    "#include <kernpack/kernel.hpp>\nvoid use(kernpack::TypedKernel<void(const "
                    "float*, int)> k, float* p, int n) { k." +
                        call + "; }");
  };
  output_of(launching("launch_exact({.shared_memory = n}, p, n); k.launch({}, nullptr, 1.5)"),
            true);
  EXPECT_THAT(output_of(launching("launch_exact({}, p, 1L)"), false),
              HasSubstr("does not have its Parameter's type"));
}

TEST_F(Launchers, ACallDeducesItsTypesAndTakesNoOthers) {
  write("types.hpp", "namespace lib::detail { struct Job {}; template <class> struct Box {}; }");
  write("m.yaml", R"(package: p
namespace: lib
using: lib::detail
host_includes: types.hpp
axes: {T: [float, int], I: [int, long], n: [1, 2]}
kernels:
  a:
    sources: k.cu
    entry: a<$T, $I, $n>
    signature: void(const $T* in, $I* ids, Box<$T> box, Job job, bool stream, double limit)
    call: {arrays: {in: [T]}, grid: T, block: 1, choose: n}
  b:
    sources: k.cu
    signature: void(int b, float least)
    call: {grid: b, block: 1, defaults: {least: -.inf}}
)");
  succeeds("cmake-step plan m.yaml --folder plan --include . --output answer");
  const auto calling = [&](const std::string& call) {
    return compiled(
        KERNPACK_CXX,
        "#include <p/kernels.hpp>\nvoid use(float* x, long* ids) { lib::call::" + call + "; }");
  };
  output_of(calling("a(nullptr, x, ids, {}, {}, true, 1, 5U); lib::call::b(nullptr, 1); "
                    "lib::call::a<int, int>({.n = 2}, nullptr, nullptr, nullptr, {}, {}, 0, 1, 5)"),
            true);
  output_of(calling("a(nullptr, ids, ids, {}, {}, true, 1, 5)"), false);
  output_of(calling("b(nullptr, 1.5)"), false);
}

TEST_F(Launchers, AnAxisMayHaveThousandsOfValuesUnderClang) {
  std::string clang = kernpack::compiler::find_program("clang++-22");
  if (clang.empty()) clang = kernpack::compiler::find_program("clang++");
  if (clang.empty()) GTEST_SKIP() << "there is no clang++";
  std::vector<int> values(2000);
  std::ranges::generate(values, [next = 0]() mutable { return next++; });
  using kernpack::detail::concat;
  using kernpack::detail::join;
  write("types.hpp", "template <int> struct Vec {};\n" + join(values, "", [](int each) {
                       return concat("struct Tile", each, ";\n");
                     }));
  write("m.yaml",
        concat("package: p\nhost_includes: types.hpp\naxes: {n: [", join(values),
               "]}\nkernels:\n  a: {sources: k.cu, entry: a<$n>, signature: void(Vec<$n>)}\n"
               "  b: {sources: k.cu, entry: b<$n>, signature: void(Tile$n*)}\n"));
  succeeds("cmake-step plan m.yaml --folder plan --include . --output answer");
  const auto variant = [](int each) { return concat("Parameters<Number<false, ", each + 1, ">>"); };
  output_of(
      compiled(
          clang,
          concat("#include <p/kernels.hpp>\nvoid use(Tile1999* tile) {\n  p::a<1999>().launch({}, "
                 "{});\n"
                 "  p::b<1999>().launch_exact({}, tile);\n}\nusing namespace kernpack::detail;\n"
                 "static_assert(OneOf<",
                 join(values, ", ", variant), ">::take<int>());\n")),
      true);
}

}  // namespace
