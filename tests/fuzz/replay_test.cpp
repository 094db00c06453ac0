// Each input under inputs/ once broke a parser, or is a seed for its fuzzer.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/system.hpp"
#include "targets.hpp"

namespace {

using kernpack::detail::read_file;

TEST(Fuzz, EachKeptInputIsReadOrRefused) {
  size_t count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(KERNPACK_SOURCE "/tests/fuzz/inputs")) {
    if (!entry.is_regular_file()) continue;
    const std::string target = entry.path().parent_path().filename();
    EXPECT_NO_THROW(feed(target, read_file(entry.path()))) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0U);
}

/// That package is tests/compatibility/calling.kernpack, uncompressed and without its code.
TEST(Fuzz, EachChangedByteOfAStoredCallIsReadOrRefused) {
  const std::string sound = read_file(KERNPACK_SOURCE "/tests/fuzz/inputs/package/calls");
  for (size_t at = 0; at < sound.size(); ++at) {
    // Most zeros are the upper bytes of a number.
    if (sound[at] == 0 && at % 4 != 0) continue;
    std::string bytes = sound;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << at / 4 % 8);
    ASSERT_NO_THROW(feed("package", bytes)) << at;
  }
}

/// Sound inputs of every target, each with a few bytes changed, and some cut short.
TEST(Fuzz, ChangedInputsOfEachTargetAreReadOrRefused) {
  const std::pair<const char*, const char*> seeds[] = {
      {"manifest", KERNPACK_SOURCE "/tests/fixture/fixture.yaml"},
      {"signature", KERNPACK_SOURCE "/tests/fuzz/inputs/signature/seed"},
      {"manifest", KERNPACK_SOURCE "/tests/fixture/calls.yaml"},
      {"manifest", KERNPACK_SOURCE "/tests/python/triton/features.yaml"},
      {"expression", KERNPACK_SOURCE "/tests/fuzz/inputs/expression/seed"},
      {"package", KERNPACK_SOURCE "/tests/compatibility/version1.kernpack"},
      {"package", KERNPACK_FIXTURE "/fixture.kernpack"},
      // Nothing in this one is compressed, so changes reach its tables and its code.
      {"package", KERNPACK_SOURCE "/tests/fuzz/inputs/package/seed"},
      {"cache", KERNPACK_SOURCE "/tests/fuzz/inputs/cache/unchanged"},
      {"ptx", KERNPACK_FIXTURE "/ready.ptx"},
      {"cubin", KERNPACK_FIXTURE "/ready.cubin"},
      {"cubin", KERNPACK_FIXTURE "/ready.fatbin"},
      {"objects", KERNPACK_FIXTURE "/libready.a"},
      {"flags", KERNPACK_SOURCE "/tests/fuzz/inputs/flags/seed"},
      {"source", KERNPACK_SOURCE "/tests/fuzz/inputs/source/seed"},
      {"tuning", KERNPACK_SOURCE "/tests/fuzz/inputs/tuning/seed"},
      {"listing", KERNPACK_SOURCE "/tests/fuzz/inputs/listing/seed"}};
  std::mt19937 random(11);  // NOLINT(bugprone-random-generator-seed): the same cases in each run
  for (const auto& [target, path] : seeds) {
    const std::string sound = read_file(path);
    for (int round = 0; round < 150; ++round) {
      std::string bytes = sound;
      // A package's tables are at its start.
      const size_t reach = std::min<size_t>(bytes.size(), 6000);
      for (int i = 0; i < round % 4; ++i)
        bytes[random() % reach] = static_cast<char>(random() % (round % 3 == 0 ? 256 : 128));
      if (round % 10 == 9) bytes.resize(random() % bytes.size());
      EXPECT_NO_THROW(feed(target, bytes)) << path << ' ' << round;
    }
  }
}

}  // namespace
