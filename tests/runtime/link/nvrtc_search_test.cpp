// Which NVRTC compiles a caller's source, and with which headers.
#include "base/text.hpp"
#include "code/elf.hpp"
#include "nvidia/library_search.hpp"
#include "nvidia/nvrtc.hpp"
#include "support/sandbox.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::detail;

class NvrtcSearch : public Sandbox {
 protected:
  /// Puts a link to `library` where the wheel `name` would have NVRTC, and gives that folder.
  std::string install(const std::string& name, const std::string& library, int major) const {
    const std::string lib = path("nvidia/" + name + "/lib");
    std::filesystem::create_directories(lib);
    std::filesystem::create_symlink(library, concat(lib, "/libnvrtc.so.", major));
    return lib;
  }
};

TEST_F(NvrtcSearch, TheNewestThatTheLinkerCanReadIsTaken) {
  // No toolkit has this major version. Any library stands in, since none is loaded.
  const std::vector<std::string> libraries = loaded_libraries();
  std::map<int, std::uint64_t> identities;
  auto next = libraries.rbegin();
  for (const int minor : {1, 6, 4}) {
    const std::string file = concat("real", minor, "/libnvrtc");
    write(file, read_file(*next++));
    write(concat("real", minor, "/libnvrtc-builtins.so.99.", minor), "");
    install(concat("wheel", identities.size()), path(file), 99);
    identities[minor] = read_exports(File(path(file))).identity;
  }
  set("PYTHONPATH", folder);
  EXPECT_EQ(Nvrtc::identity({99, 9}, ""), identities[6]);
  EXPECT_EQ(Nvrtc::identity({99, 5}, ""), identities[4]);
  EXPECT_EQ(Nvrtc::identity({99, 3}, ""), identities[1]);
  EXPECT_EQ(Nvrtc::identity({99, 0}, ""), std::nullopt);
}

TEST_F(NvrtcSearch, LibcuIsFoundInAWheelOfItsOwn) {
  std::string real;
  search_libraries(concat("libnvrtc.so.", own_toolkit().major), [&](const std::string& found) {
    real = found;
    return true;
  });
  ASSERT_NE(real, "");
  write("nvidia/cuda_cccl/include/nv/target", "#define FROM_THE_WHEEL 31337");
  const Nvrtc nvrtc = Nvrtc::find(own_toolkit(), install("cuda_nvrtc", real, own_toolkit().major));
  EXPECT_THAT(
      nvrtc.compile({{"#include <nv/target>\n__device__ int f() { return FROM_THE_WHEEL; }"},
                     {90},
                     Form::ptx}),
      testing::HasSubstr("31337"));
}

TEST_F(NvrtcSearch, OneThatIsTooOldForTheDeviceIsBlamedAndNotTheSource) {
  EXPECT_THAT([] { return Nvrtc::find(own_toolkit(), "").compile({{""}, {990}, Form::ptx}); },
              fails_with(ErrorCode::missing_library, "does not know sm_990"));
}

}  // namespace
