// Reading manifests: each mistake, and each way in which people save and spell them.
#include "compiler/planning.hpp"

namespace {

using namespace kernpack::compiler;
using namespace kernpack::detail;
using testing::AllOf;
using testing::HasSubstr;

const std::string head = "package: p\naxes: {n: [1, 2], t: {a: {T: int}, b: {T: float}}}\n";

std::string kernel(const std::string& keys, const std::string& more = "") {
  return head + "kernels:\n  k: {sources: k.cu, " + keys + "}\n" + more;
}

std::string slot(const std::string& keys, const std::string& kernel_keys = "uses: s") {
  return kernel(kernel_keys, "slots:\n  s: {function: f, signature: void(), " + keys + "}\n");
}

std::string with_axes(const std::string& axes) {
  return "package: p\naxes: " + axes + "\nkernels: {k: {sources: k.cu}}\n";
}

std::string module(const std::string& first, const std::string& second) {
  return head + "kernels:\n  a: {sources: k.cu, module: m, " + first +
         "}\n  b: {sources: k.cu, module: m, " + second + "}\n";
}

TEST(Manifest, EachMistakeHasItsPlaceAndItsCause) {
  const std::pair<std::string, const char*> mistakes[] = {
      {"", "1:1: error: a manifest is a map"},
      {"package: p\n", "1:1: error: the manifest needs at least one of `kernels`"},
      {"kernels: {k: {sources: k.cu}}", "needs `package`"},
      {"package: my-lib\nkernels: {k: {sources: k.cu}}",
       "1:10: error: the package 'my-lib' is no valid identifier"},
      {head + "kernel: {}",
       "3:1: error: unknown key 'kernel' in the manifest; did you mean 'kernels'?"},
      {head + "package: q", "3:1: error: duplicate key 'package'; the first is on line 1"},
      {head + "kernels: {k: {sources: [a}}", "3:26: error: invalid YAML"},
      {head + "kernels:\n\tk: {}", "4:1: error: YAML is indented with spaces, not tabs"},
      {"```yaml\n" + kernel("entry: k") + "```\n", "1:1: error: this is a Markdown fence"},
      {kernel("entry:\xC2\xA0k"), "4:28: error: a no-break space follows this colon"},
      {kernel("entry: k") + "---\nmore: 1", "one YAML document"},
      {std::string("\xff\xfep\0a\0", 6), "save it as UTF-8"},
      {head + "kernels: {class: {sources: k.cu}}", "it is a C++ keyword"},
      {head + "kernels: {k: {}}", "kernel 'k' needs `sources`"},
      {head + "kernels: {k: {sources: k.txt}}", "'k.txt' has an unknown extension"},
      {kernel("entry: k", "forms: [lto, sass]"), "5:14: error: unknown form 'sass'"},
      {kernel("entry: k", "sources: a.ll"), "must be .cu, .cuh, .cpp, .h or .hpp"},
      {kernel("entry: k", "architectures: 101"), "CUDA 13 renamed sm_101 to sm_110"},
      {kernel("entry: k", "architectures: 80a"), "there is no architecture '80a'"},
      {kernel("entry: k", "architectures: 70"), "CUDA 13.0 has no architecture 70"},
      {kernel("architectures: 90"), "is left with no architecture"},
      {kernel("entry: k<$m>"), "4:29: error: unknown variable 'm'"},
      {kernel("entry: k_$n_x"), "To end a name, write ${n}"},
      {kernel("entry: k$"), "write $$ for a dollar"},
      {kernel("entry: k_${n}"), "text with `${` needs quotes"},
      {kernel("entry: k<$T, $n>"),
       "unbalanced <> or () in 'k<$T'. Inside [] or {} YAML splits at commas"},
      {kernel("entry: [a, b]"), "`entry` must be a single value"},
      {kernel("entry: a, body: b"), "give `entry` or `body`, not both"},
      {kernel("body: b"), "needs a `signature`, since it has a `body`"},
      {kernel("launch_bounds: 128"), "`launch_bounds` goes with `body`"},
      {kernel("signature: int()"), "a kernel must return void"},
      {kernel("signature: float*"), "a signature is written Result(Parameters)"},
      {kernel("uses: s"), "unknown slot 's'"},
      {kernel("unit_size: 0"), "`unit_size` must be a whole number from 1"},
      {kernel("entry: k<$n>, defaults: {n: 3}"), "unknown value '3' for axis 'n'. Valid: 1, 2"},
      {kernel("entry: k<$n>, defaults: {n: $T}"), "A variable cannot stand for a value"},
      {kernel("entry: k<$n>, defaults: {n: [1, 2]}"), "a default must be a single value"},
      {kernel("defaults: {n: 1}"), "neither kernel 'k' nor its slots vary over 'n'"},
      {kernel("entry: k<$T>, exclude: {T: int}"), "'T' is a variable; name its axis 't'"},
      {kernel("entry: k<$n>, exclude: {n: [1, 2]}"), "excludes every combination"},
      {kernel("entry: k<$n>, exclude: {n: 1}, prelink: {n: 1}"),
       "offers nothing that this prelink names"},
      {kernel("prelink: {arch: 75}", "architectures: 80"), "cannot prelink for device 7.5"},
      {kernel("cases: {entry: a}"), "a case needs `when`"},
      {kernel("cases: {when: {n: 1}, signature: void()}"), "a case cannot override `signature`"},
      {kernel("cases: {when: {n: 1}, defaults: {n: 2}}"),
       "cannot give a default for 'n', which is in its `when`"},
      {kernel("signature: void($T), cases: {when: {n: 1}, defaults: {t: a}}"),
       "which is in the `signature`"},
      {kernel("options: {fast_math: true}"), "did you mean 'fastmath'?"},
      {kernel("options: {ftz: maybe}"), "`ftz` must be true or false"},
      {kernel("options: {max_registers: 500}"), "from 16 to 255"},
      {kernel("options: {std: 18}"), "`std` must be"},
      {kernel("options: {defines: {A-B: 1}}"), "no valid name for a macro"},
      {kernel("options: {nvcc_flags: -arch=sm_90}"), "not allowed here; use `architectures`"},
      {slot("open: false"), "slot 's' needs `impl`"},
      {slot("impl: f"), "`impl` must differ from `function`"},
      {slot("impl: g, uses: s"), "slots call each other in a cycle: s -> s"},
      {slot("impl: g, options: {ftz: true}"), "asks for other math options than a kernel"},
      {module("entry: a<$n>", "entry: b"), "must agree on axes"},
      {module("options: {fma: no}", "entry: b"), "must agree on link options"},
      {module("options: {defines: A=1}", "options: {defines: A=2}"), "must agree on the define A"},
      {with_axes("{n: []}"), "axis 'n' has no values"},
      {with_axes("{n: [1, 0x1]}"), "has the value '1' twice"},
      {with_axes("{n: [1.5]}"), "'1.5' is no integer, boolean or identifier"},
      {with_axes("{arch: [a]}"), "'arch' is reserved"},
      {with_axes("{t: {a: {T: int}, b: {U: int}}}"), "row 'b' lacks the variable 'T'"},
      {with_axes("{t: {a: {T: int}}, u: {a: {T: int}}}"), "'T' already belongs to the axis 't'"},
      {with_axes("{t: {a: {T: pair<int, int>}}}"), "unbalanced <>"},
      {with_axes("{m: [int, int_]}"), "would both be 'M::int_'"},
  };
  for (const auto& [text, expected] : mistakes) {
    EXPECT_THAT(
        messages_of(text),
        AllOf(testing::ContainsRegex("(^|\n)m.yaml:[0-9]+:[0-9]+: error: "), HasSubstr(expected)))
        << text;
  }
}

TEST(Manifest, AllErrorsComeInOneRunEachWithItsLine) {
  EXPECT_EQ(messages_of("package: p\naxes: {size: [1]}\nkernels:\n  k:\n    sources: k.cu\n    "
                        "entry: k<$sise>\n    uses: s\n"),
            "m.yaml:6:12: error: unknown variable 'sise'; did you mean 'size'? Valid: size\n"
            "        entry: k<$sise>\n               ^\n"
            "m.yaml:7:11: error: unknown slot 's'. There are none.\n"
            "        uses: s\n              ^\n");
}

TEST(Manifest, DoubtfulThingsWarn) {
  EXPECT_THAT(messages_of(kernel("entry: k"), {"90a"}),
              HasSubstr("warning: the package is built only for 90a, with no plain"));
  EXPECT_THAT(messages_of(kernel("cases: {when: {arch: 90a}, entry: h}")),
              HasSubstr("warning: this case matches none"));
  EXPECT_THAT(messages_of(kernel("options: {debug: true, opt: 2}")),
              HasSubstr("warning: both `debug` and `opt` are on"));
  EXPECT_THAT(messages_of(slot("impl: g", "entry: k")),
              HasSubstr("warning: no kernel uses slot 's'"));
  EXPECT_EQ(messages_of(slot("impl: g<$n>", "uses: s, entry: k<$T>")), "");
}

std::string digest_of(const std::string& text) {
  return join(plan_of(text).units, " ", [](const UnitSpec& unit) { return unit_digest(unit); });
}

TEST(Manifest, OtherSpellingsGiveTheSamePlan) {
  const std::string clean =
      "package: p\naxes:\n  n: [16, 32]\n  b: [true, false]\nkernels:\n  k:\n    sources: [k.cu]\n"
      "    entry: k<$n, $b>\n    options: {fma: false, defines: {A: 1}}\n";
  const auto changed = [&](const char* from, const char* to) {
    return replace_all(clean, from, to);
  };
  for (const std::string& text :
       {changed("\n", "\r\n"), changed("\n", "\r"), "\xEF\xBB\xBF" + clean,
        "---\n" + clean + "...\n", "# caf\xC3\xA9 \xE9\n\n" + clean, changed("\n", "  \n"),
        changed("package: p", "package:\tp"), changed("[true, false]", "[Yes, off]"),
        changed("[16, 32]", "['16', 0x20]"), changed("[k.cu]", "k.cu"), changed("$n", "${n}"),
        changed("{A: 1}", "[A]"), changed("fma: false", "nvcc_flags: --fmad false"),
        changed("k<$n, $b>", ">\n      k<$n,\n      $b>"),
        "x-base: &base {sources: k.cu, entry: other}\n" +
            changed("sources: [k.cu]", "<<: *base")}) {
    EXPECT_EQ(digest_of(text), digest_of(clean)) << text;
  }
}

TEST(Manifest, LabelsThatYamlOrCppWouldClaimAreLabels) {
  const Plan plan = plan_of(
      "package: p\naxes:\n  m: [no, null, 1d, int, default]\n  r:\n    a:\n    null:\nkernels: {k: "
      "{sources: k.cu}}");
  EXPECT_THAT(plan.manifest->axes[0].values,
              testing::ElementsAre("no", "null", "1d", "int", "default"));
  EXPECT_THAT(plan.manifest->axes[1].values, testing::ElementsAre("a", "null"));
}

TEST(Manifest, PastALimitItIsRefused) {
  std::string bomb = "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += concat("x-", i, ": &a", i, " [",
                   join(std::vector<std::string>(10, concat("*a", i - 1))), "]\n");
  }
  const std::string digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
  const std::string axes =
      join(std::string("abcdef"), ", ", [&](char name) { return concat(name, ": ", digits); });
  EXPECT_THAT(messages_of(bomb), HasSubstr("with its aliases expanded"));
  EXPECT_THAT(messages_of("a: &a [*a]"), HasSubstr("this alias holds itself"));
  EXPECT_THAT(messages_of(std::string(5 << 20, '#')), HasSubstr("limit of 4 MiB"));
  EXPECT_THAT(messages_of("a: " + std::string(5000, '[')), HasSubstr("error: "));
  EXPECT_THAT(messages_of("package: p\naxes: {" + axes +
                          "}\nkernels: {k: {sources: k.cu, entry: k$a$b$c$d$e$f}}"),
              HasSubstr("limit of 100,000 variants"));
  const auto wide = [&](const std::string& keys) {
    return "package: p\naxes: {" + axes + "}\nkernels: {k: {sources: k.cu, " + keys + "}}";
  };
  EXPECT_THAT(messages_of(wide("entry: k$a$b$c$d$e"), {"all"}),
              HasSubstr("500,000 over all its architectures"));
  EXPECT_THAT(messages_of(wide("options: {defines: N=$a$b$c$d$e}")),
              HasSubstr("limit of 20,000 units"));
}

}  // namespace
