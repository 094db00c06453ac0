// Each input under inputs/ once broke a parser, or is a seed for its fuzzer.
#include <gtest/gtest.h>

#include <filesystem>

#include "base/system.hpp"
#include "targets.hpp"

TEST(Fuzz, EachKeptInputIsReadOrRefused) {
  size_t count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(KERNPACK_SOURCE "/tests/fuzz/inputs")) {
    if (!entry.is_regular_file()) continue;
    const std::string target = entry.path().parent_path().filename();
    EXPECT_NO_THROW(feed(target, kernpack::detail::read_file(entry.path()))) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0U);
}
