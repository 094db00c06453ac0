// A test's own folder and environment.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include <kernpack/error.hpp>

#include "base/system.hpp"

/// Gives each test an empty folder and disk cache, and undoes its changes to the environment.
class Sandbox : public testing::Test {
 protected:
  Sandbox() {
    std::string pattern = std::filesystem::temp_directory_path() / "kernpack-test-XXXXXX";
    folder = mkdtemp(pattern.data());
    set("KERNPACK_CACHE_DIR", path("cache"));
    for (const char* name : {"KERNPACK_CACHE_SIZE", "KERNPACK_NVJITLINK", "KERNPACK_NO_LINK",
                             "KERNPACK_FORM", "KERNPACK_DUMP", "KERNPACK_LOG", "KERNPACK_TUNING",
                             "KERNPACK_RECORD", "KERNPACK_RECORD_DATA"}) {
      set(name, std::nullopt);
    }
  }

  ~Sandbox() override {
    for (const auto& [name, value] : saved_) apply(name, value);
    std::filesystem::remove_all(folder);
  }

  void set(const std::string& name, const std::optional<std::string>& value) {
    const char* const old = std::getenv(name.c_str());
    saved_.emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    apply(name, value);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder + '/' + name; }

  void write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    kernpack::detail::write_file(path(name), content);
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    return kernpack::detail::read_file(path(name));
  }

  /// A file that the build made from tests/fixture.
  static std::string fixture_file(const std::string& name) {
    const std::string other = kernpack::detail::environment("KERNPACK_TEST_FIXTURE");
    return (other.empty() ? KERNPACK_FIXTURE : other) + '/' + name;
  }

  std::string folder;

 private:
  static void apply(const std::string& name, const std::optional<std::string>& value) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  std::map<std::string, std::optional<std::string>> saved_;
};

/// Matches a function that throws an Error with this code, whose message holds the text.
inline auto fails_with(kernpack::ErrorCode code, const std::string& text) {
  return testing::Throws<kernpack::Error>(
      testing::AllOf(testing::Property(&kernpack::Error::what, testing::HasSubstr(text)),
                     testing::Property(&kernpack::Error::code, code)));
}

/// The same for a plain mistake of the caller.
inline auto is_refused(const std::string& text) {
  return fails_with(kernpack::ErrorCode::invalid_argument, text);
}
