// The command line, on the fixture package, and with other releases of nvJitLink.
#include <nlohmann/json.hpp>

#include "compiler/project.hpp"

namespace {

namespace fs = std::filesystem;
using kernpack::detail::folder_entries;
using testing::ContainsRegex;

class Commands : public Project {
 protected:
  Commands() { fs::copy_file(fixture_file("fixture.kernpack"), path("p.kernpack")); }

  [[nodiscard]] std::string shell(const std::string& script) const {
    return run({"bash", "-c", script, KERNPACK_PROGRAM}).output;
  }
  [[nodiscard]] std::string status_of(const std::string& arguments) const {
    return shell("\"$0\" " + arguments + " >/dev/null 2>&1; printf $?");
  }

  const std::string scale = "scale type=f32 op=keep";
};

TEST_F(Commands, ExitWithZeroOneOrTwo) {
  for (const char* fine : {"--help", "--version", "link --help", "doctor", "cache info"})
    EXPECT_EQ(status_of(fine), "0") << fine;
  for (const char* failed :
       {"list absent", "check absent.yaml", "explain p.kernpack nothing --device 9.0"})
    EXPECT_EQ(status_of(failed), "1") << failed;
  for (const char* wrong :
       {"", "lsit", "list", "list p.kernpack --nonsense", "explain p.kernpack add --device x",
        "explain p.kernpack add --device 9.0 --driver 580", "link p.kernpack scale f32 -o x"}) {
    EXPECT_EQ(status_of(wrong), "2") << wrong;
  }
  EXPECT_THAT(fails("lsit"), AllOf(HasSubstr("did you mean 'list'?"), lacks("\033")));
  EXPECT_THAT(succeeds("build --help"), HasSubstr("Example:\n  kernpack build "));
}

TEST_F(Commands, CheckCountsVariantsAndUnits) {
  const auto json = nlohmann::json::parse(
      succeeds("check " KERNPACK_SOURCE "/manifests/search/search.yaml --json --arch 75,90"));
  EXPECT_EQ(json["variants"], 60);
  EXPECT_EQ(json["steps"], 8);
  EXPECT_EQ(json["kernels"][0]["combinations"], 2592);
}

TEST_F(Commands, ListShowsWhereTheBytesGoAndWhatEachRouteNeeds) {
  const auto json = nlohmann::json::parse(succeeds("list p.kernpack --json"));
  double images = 0;
  for (const auto& row : json["images"]) images += row["bytes"].get<double>();
  EXPECT_EQ(json["bytes"], fs::file_size(path("p.kernpack")));
  EXPECT_GT(images / json["bytes"].get<double>(), 0.8);
  EXPECT_THAT(
      succeeds("list p.kernpack"),
      AllOf(ContainsRegex("kernel scale +sm_90a +prelinked +1"), HasSubstr("2, 3, 5 (default 2)"),
            ContainsRegex("ptx .driver. +for CUDA [0-9.]+ +none")));
}

TEST_F(Commands, ExplainShowsWhatIsChosenAndWhyTheRestIsNot) {
  EXPECT_THAT(
      succeeds("explain p.kernpack " + scale + " --device 8.6 --driver 99.0"),
      AllOf(HasSubstr("type=f32 factor=2 op=keep"), ContainsRegex("sm_90a +built for 9.0 alone"),
            ContainsRegex("sm_75 +lto +chosen, for sm_86"),
            ContainsRegex("cubin +machine code for 7.5 does not run on 8.6"),
            ContainsRegex("ptx .driver. +usable")));
}

TEST_F(Commands, VerifyFindsDamageAnywhere) {
  EXPECT_THAT(succeeds("verify p.kernpack"), HasSubstr("trial links passed"));
  const std::string sound = read("p.kernpack");
  constexpr size_t places = 24;
  for (size_t i = 1; i <= places; ++i) {
    std::string bytes = sound;
    bytes[(bytes.size() - 1) * i / places] ^= 1;
    write("p.kernpack", bytes);
    EXPECT_THAT(fails("verify p.kernpack"), HasSubstr("damaged")) << i;
  }
  std::string bytes = sound;
  bytes[bytes.size() - 100] ^= 1;
  write("p.kernpack", bytes);
  EXPECT_THAT(fails("verify p.kernpack"), HasSubstr("wrong checksum"));
}

TEST_F(Commands, ExtractWritesEveryImageAsAFatbin) {
  succeeds("extract p.kernpack -o out/images");
  size_t images = 0;
  const auto json = nlohmann::json::parse(succeeds("list p.kernpack --json"));
  for (const auto& row : json["images"]) images += row["count"].get<size_t>();
  const auto names = folder_entries(path("out/images"));
  EXPECT_EQ(names.size(), images);
  for (const std::string& name : names)
    EXPECT_THAT(read("out/images/" + name), testing::StartsWith("\x50\xed\x55\xba")) << name;
}

TEST_F(Commands, StripKeepsWhatTheDevicesWouldChoose) {
  const std::string before = link(scale);
  EXPECT_THAT(succeeds("strip p.kernpack --arch 80 -o old.kernpack"),
              HasSubstr("kernel 'cluster_size' runs on none"));
  succeeds("strip p.kernpack --arch 90 -o p.kernpack");
  set("KERNPACK_CACHE_SIZE", "0");
  EXPECT_TRUE(link(scale) == before);
  EXPECT_THAT(succeeds("list p.kernpack"), AllOf(lacks("sm_75"), HasSubstr("prelinked")));
  EXPECT_THAT(succeeds("list old.kernpack"), AllOf(lacks("sm_90"), HasSubstr("sm_75")));
}

TEST_F(Commands, CacheWarmExpandsAxesAndClearEmptiesIt) {
  EXPECT_THAT(succeeds("cache warm p.kernpack scale type=i32 factor=2,5 --device 8.0,9.0"),
              HasSubstr("4 kernels ready"));
  EXPECT_THAT(succeeds("cache info"), HasSubstr("4 kernels"));
  EXPECT_THAT(succeeds("cache clear"), HasSubstr("removed 4 kernels"));
  set("KERNPACK_CACHE_SIZE", "1K");
  EXPECT_THAT(fails("cache warm p.kernpack add --device 9.0"), HasSubstr("did not stay"));
}

TEST_F(Commands, ABuildUnderNohupOutlivesAHangUp) {
  write("hang-up", "#!/bin/sh\nkill -HUP $PPID\nexec \"$@\"\n");
  write("k.cu", "__global__ void k() {}");
  write("m.yaml", "package: p\nforms: lto\nkernels: {k: {sources: k.cu}}");
  const std::string build = "\"$0\" build m.yaml -o new --launcher ./hang-up";
  EXPECT_THAT(shell("chmod +x hang-up; nohup " + build), HasSubstr("new: "));
}

TEST_F(Commands, AnOutputNeverReplacesAnInput) {
  const std::string source = "__global__ void k() {}";
  write("k.cu", source);
  write("m.yaml", "package: p\nforms: lto\nkernels: {k: {sources: k.cu}}");
  for (const char* command :
       {"build m.yaml -o ./m.yaml", "build m.yaml -o new --header m.yaml", "build m.yaml -o k.cu",
        "link p.kernpack add --device 9.0 -o p.kernpack",
        "link p.kernpack scale type=f32 --with op=k.cu --device 9.0 -o k.cu"}) {
    EXPECT_THAT(fails(command), HasSubstr("which is an input")) << command;
  }
  EXPECT_EQ(read("k.cu"), source);
}

TEST_F(Commands, AnSccacheThatFailsOrIsAbsentIsPassedOverWithAWarning) {
  write("k.cu", "__global__ void k() {}");
  std::filesystem::create_symlink("/bin/false", path("sccache"));
  for (const std::string launcher : {"./sccache", "/absent/sccache"}) {
    EXPECT_THAT(build("kernels: {k: {sources: k.cu}}", "--forms cubin --launcher " + launcher),
                HasSubstr("sccache could not run nvcc"));
  }
}

TEST_F(Commands, TheLogLevelTakesAnyCase) {
  set("KERNPACK_CACHE_SIZE", "0");
  const std::string command = "link p.kernpack add --device 9.0 -o linked";
  for (const char* quiet : {"OFF", "false", "Warning"}) {
    set("KERNPACK_LOG", quiet);
    EXPECT_THAT(succeeds(command), lacks("kernpack: ")) << quiet;
  }
  set("KERNPACK_LOG", "DEBUG");
  EXPECT_THAT(succeeds(command), HasSubstr("kernpack: opening "));
}

TEST_F(Commands, OutputThatCannotBeWrittenIsAFailure) {
  EXPECT_THAT(shell("\"$0\" list p.kernpack --json >/dev/full; echo status $?"),
              AllOf(HasSubstr("No space left on device"), HasSubstr("status 1")));
}

TEST_F(Commands, ALinkMayGoToStandardOutput) {
  const std::string command = "\"$0\" link p.kernpack add --device 9.0 --emit ptx -o /dev/fd/1";
  EXPECT_THAT(shell(command), HasSubstr(".entry"));
  EXPECT_THAT(shell(command + " >linked; cat linked"), HasSubstr(".entry"));
}

TEST_F(Commands, AFullDiskKeepsTheOldFile) {
  write("linked", "old");
  EXPECT_THAT(shell("trap '' XFSZ; ulimit -f 1; \"$0\" link p.kernpack add --device 9.0 -o linked"),
              HasSubstr("cannot write 'linked'"));
  EXPECT_EQ(read("linked"), "old");
}

/// The fixture is built with CUDA 13.0, and `./dev test` fetches nvJitLink 12.9 and 13.2.
class OtherLinkers : public Commands {
 protected:
  void SetUp() override {
    if (!fs::exists(old_linker) || !fs::exists(new_linker))
      GTEST_SKIP() << "there is no nvJitLink 12.9 and 13.2 in .deps";
    if (!kernpack::detail::contains(succeeds("list p.kernpack"), "built with CUDA 13.0"))
      GTEST_SKIP() << "these need CUDA 13.0";
    set("KERNPACK_LOG", "info");
  }

  void place(const std::string& library, const std::string& name) const {
    fs::create_directories(fs::path(path(name)).parent_path());
    fs::create_symlink(library, path(name));
  }

  const std::string old_linker = KERNPACK_SOURCE "/.deps/nvjitlink-12.9/lib/libnvJitLink.so.12";
  const std::string new_linker = KERNPACK_SOURCE "/.deps/nvjitlink-13.2/lib/libnvJitLink.so.13";
  const std::string request = "p.kernpack " + scale + " --device 9.0";
};

TEST_F(OtherLinkers, ANewerOneLinksAndHasItsOwnCacheEntries) {
  link(scale);
  set("KERNPACK_NVJITLINK", new_linker);
  EXPECT_THAT(succeeds("link -o x " + request), HasSubstr("from sm_90a lto, in"));
}

TEST_F(OtherLinkers, AnOlderOneAloneIsNamedWithBothVersions) {
  set("KERNPACK_NVJITLINK", old_linker);
  EXPECT_THAT(fails("link -o x " + request),
              HasSubstr("needs nvJitLink 13.0 or later; found 12.9 at " + old_linker));
  EXPECT_THAT(succeeds("explain --driver 13.0 " + request),
              ContainsRegex("cubin .driver. +chosen"));
}

TEST_F(OtherLinkers, AnOlderOneThatComesFirstOrIsLoadedIsPassedOver) {
  place(old_linker, "first/libnvJitLink.so.13");
  set("LD_LIBRARY_PATH", path("first"));
  set("LD_PRELOAD", old_linker);
  EXPECT_THAT(succeeds("link -o x " + request),
              AllOf(HasSubstr("nvJitLink 12.9 at " + path("first")),
                    HasSubstr("older than 13.0; using 13.")));
}

TEST_F(OtherLinkers, NoneIsTakenUnaskedFromAFolderThatAnyoneCanWrite) {
  set("LD_LIBRARY_PATH", std::nullopt);
  fs::create_directories(path("user/bin"));
  fs::copy_file(KERNPACK_PROGRAM, path("user/bin/kernpack"));
  const std::string library = "nvidia/zz/lib/libnvJitLink.so.13";
  place(new_linker, library);
  const auto doctor = [&] { return run({path("user/bin/kernpack"), "doctor"}).output; };
  EXPECT_THAT(doctor(), HasSubstr("13.2 at " + path(library)));

  fs::permissions(path("nvidia/zz"), fs::perms::all);
  EXPECT_THAT(doctor(),
              AllOf(lacks("13.2 at"), HasSubstr("anyone can write " + path("nvidia/zz"))));
  set("PYTHONPATH", folder);
  EXPECT_THAT(doctor(), HasSubstr("13.2 at " + path(library)));
}

TEST_F(OtherLinkers, OneIsFoundInAPipInstallAndInACondaPrefix) {
  set("LD_LIBRARY_PATH", std::nullopt);
  place(new_linker, "venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvJitLink.so.13");
  place(new_linker, "conda/lib/libnvJitLink.so.13");
  for (const auto& [name, prefix] : {std::pair("CONDA_PREFIX", "conda"), {"VIRTUAL_ENV", "venv"}}) {
    set(name, path(prefix));
    EXPECT_THAT(succeeds("doctor"), HasSubstr("13.2 at " + path(prefix)));
  }
}

TEST_F(OtherLinkers, OneIsFoundInAnEnvironmentThatIsNotActivatedAndOnlyLinksToTheProgram) {
  set("LD_LIBRARY_PATH", std::nullopt);
  place(new_linker, "venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvJitLink.so.13");
  place(KERNPACK_PROGRAM, "venv/bin/kernpack");
  EXPECT_THAT(run({path("venv/bin/kernpack"), "doctor"}).output,
              HasSubstr("13.2 at " + path("venv")));
}

}  // namespace
