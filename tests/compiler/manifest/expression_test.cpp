// The expressions of a call, from their text to their value. C++ is the oracle.
#include <gmock/gmock.h>

#include "call/formula.hpp"
#include "manifest/manifest.hpp"
#include "pack/call_tables.hpp"
#include "step/details_writer.hpp"

namespace {

using namespace kernpack::compiler;
using namespace kernpack::detail;
using testing::HasSubstr;

/// The value, or the error. It may name the sizes a and b, and $n, which is 8.
std::string evaluated(const std::string& text, std::int64_t a = 0, std::int64_t b = 0) {
  Diagnostics diagnostics("m.yaml",
                          "package: p\naxes: {n: [4, 8], T: [int]}\nkernels: {k: {sources: k.cu}}");
  const Manifest manifest = read_manifest(diagnostics);
  const auto expression = parse_expression({text}, manifest.axes, diagnostics);
  if (!expression) return diagnostics.render();
  const std::string table = serialise(table_of(*expression));
  format::EntryT empty;
  empty.symbol = "k";
  const std::string entry = serialise(empty);
  const void* const arguments[] = {&a, &b};
  try {
    const Formula formula(
        *flatbuffers::GetRoot<format::Expression>(table.data()),
        {{nullptr, flatbuffers::GetRoot<format::Entry>(entry.data())}, {1, 0}, {"a", "b"}});
    return concat(formula(arguments));
  } catch (const kernpack::Error& error) {
    return error.cause();
  }
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wparentheses"
#define EXPECT_AS_IN_CPP(...)                                                              \
  EXPECT_EQ(evaluated(#__VA_ARGS__, a, b), concat(static_cast<std::int64_t>(__VA_ARGS__))) \
      << a << ' ' << b

TEST(Expressions, HaveTheValuesThatCppGives) {
  using std::max;
  using std::min;
  for (const std::int64_t a : {-9, 0, 7, 64}) {
    for (const std::int64_t b : {-4, 1, 3, 8}) {
      EXPECT_AS_IN_CPP(a - b - 2 * a / b % 5 + -a * +b);
      EXPECT_AS_IN_CPP(a % b + a / b * 100);
      EXPECT_AS_IN_CPP((a % 8 == 0) + 2 * (b % 4 == 0) + 4 * (a % 3 == 0) + 8 * (a % 2 == 1));
      EXPECT_AS_IN_CPP((a % 1 == 0) + 2 * ((a + b) % -4 == 0) + 4 * (a % b == 0) +
                       8 * (a / 8 == 0));
      EXPECT_AS_IN_CPP((a % 0x100000004 == 0) + 2 * (a % 0x80000000 == 0) + 4 * (a % 4 == b));
      EXPECT_AS_IN_CPP(a & b ^ 0x1F | ~a & 12 == 12);
      // NOLINTNEXTLINE(bugprone-chained-comparison): precedence is what is tested
      EXPECT_AS_IN_CPP(a << 2 + 1 >> 1 < b != a >= b);
      EXPECT_AS_IN_CPP(a > b || !a && b <= 1);
      EXPECT_AS_IN_CPP(a ? b > 1 ? 1 : 2 : b < 3 ? 3 : 4);
      EXPECT_AS_IN_CPP(a != 0 && b / a == 0 || (a == 0 ? true : b % a > 1));
      EXPECT_AS_IN_CPP(min(a, b) * 1000LL + max(a, b));
    }
  }
}
#pragma GCC diagnostic pop

TEST(Expressions, HaveAxesAndFunctions) {
  EXPECT_EQ(evaluated("$n * ${n} + max(1, a, 3)", 5), "69");
  EXPECT_EQ(evaluated("ceil_div(a, b)", 9, 4), "3");
  EXPECT_EQ(evaluated("ceil_div(a, b)", -9, 4), "-2");
  EXPECT_EQ(evaluated("ceil_div(a, b)", INT64_MAX, 2), concat(std::int64_t{1} << 62));
}

TEST(Expressions, NeverOverflowInSilence) {
  for (const char* text : {"a + 1", "b - 1", "a * 2", "-b", "b / -1", "a << 1", "ceil_div(b, -1)"})
    EXPECT_THAT(evaluated(text, INT64_MAX, INT64_MIN), HasSubstr("overflows 64 bits")) << text;
  EXPECT_EQ(evaluated("a % b", 5), "`a % b` (a = 5, b = 0) divides by zero");
  EXPECT_THAT(evaluated("1 << a", 64), HasSubstr("more than 63"));
}

TEST(Expressions, ThatAreWrongSayWhy) {
  const std::pair<std::string, const char*> samples[] = {
      {"a +", "expected a number or a name at the end"},
      {"a b", "expected an operator before 'b'"},
      {"(a", "expected ')'"},
      {"a = 1", "before '= 1'"},
      {"1.5", "must be whole"},
      {"9223372036854775808", "fit in 64 bits"},
      {"010", "octal"},
      {"sizeof(int)", "goes under `constants`"},
      {"ceil_div(a, b, 2)", "expected ')'"},
      {"a[b]", "an index must be a plain number"},
      {"$T", "can be 'int', which is no integer"},
      {"$m", "unknown"},
      {"c", "'c' is no parameter, size or constant"},
      {"aligned(a, 4)", "takes a pointer"},
      {std::string(100'000, '(') + 'a', "more than 64 deep"},
      {join(std::vector(200, 1), "+"), "more than 256"}};
  for (const auto& [text, message] : samples) EXPECT_THAT(evaluated(text), HasSubstr(message));
}

}  // namespace
