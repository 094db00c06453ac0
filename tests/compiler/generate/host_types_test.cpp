// A caller whose types or library differ from the kernel's or the runtime's does not build.
#include "compiler/project.hpp"

namespace {

class HostTypes : public Project {
 protected:
  /// The kernel is compiled with WIDE, and takes what `signature` says.
  void build_for(const std::string& types, const std::string& signature) const {
    write("types.h",
          "#pragma once\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
          "#ifndef WIDE\n#define WIDE 0\n#endif\n" +
              types);
    write("k.cu", "#include \"types.h\"\n__global__ void k(" + signature + " p) { use(p); }");
    write("use.cuh", "template <class T> __device__ void use(T* p) { p[0] = p[1]; }");
    build(
        "sources: use.cuh\nhost_includes: types.h\noptions: {defines: {WIDE: 1}}\n"
        "kernels: {k: {sources: k.cu, signature: 'void(" +
            signature + ")'}}",
        "--forms lto --header p.hpp");
  }

  [[nodiscard]] Outcome compile(const std::string& code, std::vector<std::string> flags) const {
    write("main.cpp", code);
    flags.insert(flags.begin(),
                 {KERNPACK_CXX, "-std=c++17", "-Wall", "-Wextra", "-Werror", "-I.", "-isystem",
                  KERNPACK_CUDA_INCLUDE, std::string("-I") + KERNPACK_SOURCE + "/runtime/include",
                  "main.cpp"});
    return run(flags);
  }

  [[nodiscard]] Outcome link_caller(const std::string& body, const std::string& flag) const {
    return compile(
        "#include <kernpack/kernpack.hpp>\nusing namespace kernpack;\n"
        "int use([[maybe_unused]] const Package& p, [[maybe_unused]] const Kernel& k, "
        "[[maybe_unused]] const DeviceError& e) { " +
            body + " }\nint main() {}",
        {flag, KERNPACK_RUNTIME, "-ldl", "-lpthread"});
  }

  const std::string launching = "#include \"p.hpp\"\nvoid use() { p::k().launch({}, nullptr); }";
};

TEST_F(HostTypes, ThatDifferFromTheDevicesStopTheCallersBuild) {
  const std::string real = "#if WIDE\nusing real = double;\n#else\nusing real = float;\n#endif\n";
  for (const std::string& types :
       {real + "using P = real;", real + "struct P { real* data; };",
        std::string("#if WIDE\nusing P = __half;\n#else\nusing P = __nv_bfloat16;\n#endif"),
        std::string("struct P {\n#if WIDE\nint a, b;\n#else\nint b, a;\n#endif\n};"),
        std::string("struct P { float4 v;\n#if !WIDE\nint more;\n#endif\n};")}) {
    build_for(types, "P*");
    EXPECT_THAT(
        output_of(compile(launching, {"-c"}), false),
        HasSubstr("p::k: the types in void(P*) are not those that the kernel was compiled with"))
        << types;
    output_of(compile(launching, {"-c", "-DWIDE"}), true);
  }
  output_of(compile("#include \"p.hpp\"\n", {"-c"}), true);
}

TEST_F(HostTypes, PlainCharMustHaveTheDevicesSign) {
  // This is what nvcc passes on for an aarch64 host.
  set("NVCC_APPEND_FLAGS", "-Xcicc=--unsigned_chars");
  for (const std::string types : {"using P = char;", "struct P { int a; char name[3]; };"}) {
    build_for(types, "P*");
    EXPECT_THAT(output_of(compile(launching, {"-c", "-fsigned-char"}), false),
                HasSubstr("and with -funsigned-char"));
    output_of(compile(launching, {"-c", "-funsigned-char"}), true);
  }
  build_for("struct P { signed char a; unsigned char b; bool c; };", "P*");
  for (const char* flag : {"-fsigned-char", "-funsigned-char"})
    output_of(compile(launching, {"-c", flag}), true);
}

TEST_F(HostTypes, PlainCharIsComparedWithoutAnyHeaderOfTheProject) {
  write("k.cu", "__global__ void k(const char*) {}");
  build("kernels: {k: {sources: k.cu, signature: void(const char*)}}",
        "--forms lto --header p.hpp");
  const bool is_signed = std::is_signed_v<char>;
  output_of(compile(launching, {"-c", "-fsigned-char"}), is_signed);
  output_of(compile(launching, {"-c", "-funsigned-char"}), !is_signed);
}

TEST_F(HostTypes, ThatAgreePassHoweverTheyAreLaidOut) {
  build_for(R"(struct Empty {};
struct Base { int b; private: char hidden; };
enum Old { x, y };
enum class Small : char { a };
#pragma pack(push, 2)
struct Packed { char c; double d; };
#pragma pack(pop)
struct Bits { unsigned a : 3, b : 5; };
struct Virtual { __host__ __device__ virtual int f() { return 0; } char c; };
struct Derived : Base, Empty { char reuses_padding; Empty e; };
struct alignas(32) P {
  Derived derived; Old old; Small small; Packed packed; bool ok; __half h; float3 v3; uchar4 v4;
  union { int i; double d; }; struct { char c[2][3]; } unnamed; alignas(16) char aligned;
  P* next; Bits* bits; Virtual* object; int (*function)(int); long Base::*member; void* any;
};
#ifdef __CUDACC__
__device__ int touch(P* p) { return p->bits->a + p->object->c; }
#endif)",
            "P*");
  EXPECT_THAT(read("p.hpp"),
              AllOf(HasSubstr("offsetof(Host_, aligned)"), HasSubstr("Host_::reuses_padding")));
  output_of(compile(launching, {"-c"}), true);
}

TEST_F(HostTypes, AnotherLayoutOfStringsOrContainersFailsToLinkOnlyWhereItWouldBeMisread) {
  const std::string old_strings = "-D_GLIBCXX_USE_CXX11_ABI=0";
  const std::string debug_mode = "-D_GLIBCXX_DEBUG";
  const std::string strings = "return e.cause().size() + e.report().line;";
  const std::string containers =
      "return k.choice().values.size() + p.kernels().size() + Linker({}).cubin().size();";
  EXPECT_THAT(output_of(link_caller(strings, old_strings), false),
              AllOf(HasSubstr("Error::cause()"), HasSubstr("DeviceError::report")));
  for (const std::string& flag : {old_strings, debug_mode}) {
    EXPECT_THAT(output_of(link_caller(containers, flag), false),
                AllOf(HasSubstr("Kernel::choice"), HasSubstr("Package::kernels"),
                      HasSubstr("LinkOptions")));
    output_of(link_caller("k.launch({}, 1); k.check(); return e.what()[0];", flag), true);
  }
}

}  // namespace
