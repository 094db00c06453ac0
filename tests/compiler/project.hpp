// Runs the kernpack program on files in a test's own folder.
#pragma once

#include "manifest/diagnostics.hpp"
#include "support/sandbox.hpp"
#include "tools/process.hpp"

class Project : public Sandbox {
 protected:
  using Outcome = kernpack::compiler::Outcome;

  Project() { set("CUDACXX", KERNPACK_NVCC); }

  [[nodiscard]] Outcome run(const std::vector<std::string>& words) const {
    return kernpack::compiler::run({words, folder});
  }

  /// The arguments are split at blanks.
  [[nodiscard]] Outcome kernpack(const std::string& arguments) const {
    std::vector<std::string> words = {KERNPACK_PROGRAM};
    for (const auto word : kernpack::detail::split(arguments, ' ')) words.emplace_back(word);
    Outcome outcome = run(words);
    // A sanitizer's report must not pass for the failure that a test expects.
    EXPECT_THAT(outcome.output,
                testing::Not(testing::ContainsRegex("Sanitizer|: runtime error: ")));
    return outcome;
  }

  /// The output of a command that must succeed, and of one that must fail.
  std::string succeeds(const std::string& arguments) const {
    return output_of(kernpack(arguments), true);
  }
  std::string fails(const std::string& arguments) const {
    return output_of(kernpack(arguments), false);
  }

  /// Builds p.kernpack from the manifest of package `p`, whose second line is the first of `rest`.
  std::string build(const std::string& rest, const std::string& flags = "--forms lto") const {
    write("m.yaml", "package: p\n" + rest);
    return succeeds("build m.yaml -o p.kernpack " + flags);
  }

  [[nodiscard]] std::string build_error(const std::string& rest,
                                        const std::string& flags = "--forms lto") const {
    write("m.yaml", "package: p\n" + rest);
    const std::string output = fails("build m.yaml -o p.kernpack " + flags);
    EXPECT_FALSE(std::filesystem::exists(path("p.kernpack")));
    return output;
  }

  std::string link(const std::string& request, const std::string& device = "9.0") const {
    succeeds("link p.kernpack " + request + " -o linked --device " + device);
    return read("linked");
  }

  [[nodiscard]] std::string ptx_of(const std::string& request,
                                   const std::string& device = "9.0") const {
    return link(request + " --emit ptx", device);
  }

  void nvcc(const std::string& arguments) const {
    std::vector<std::string> words = {KERNPACK_NVCC};
    for (const auto word : kernpack::detail::split(arguments, ' ')) words.emplace_back(word);
    output_of(run(words), true);
  }

  /// Checks user.cpp, which may include the runtime's headers.
  [[nodiscard]] Outcome compile_user(const std::string& compiler,
                                     std::vector<std::string> words = {}) const {
    const std::string headers = KERNPACK_SOURCE "/runtime/include";
    words.insert(words.begin(),
                 {compiler, "-std=c++20", "-fsyntax-only", "-I.", "-I" + headers, "user.cpp"});
    return run(words);
  }

  static std::string output_of(const Outcome& outcome, bool succeeded) {
    EXPECT_EQ(outcome.succeeded, succeeded) << outcome.output;
    return outcome.output;
  }
};

using testing::AllOf;
using testing::HasSubstr;

inline auto lacks(const std::string& text) { return testing::Not(HasSubstr(text)); }
