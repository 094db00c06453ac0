// The exceptions that kernpack throws.
#pragma once

#include <array>
#include <memory>
#include <stdexcept>
#include <string>

#include <kernpack/version.hpp>

namespace kernpack {
inline namespace KERNPACK_ABI {

/// The numbers are stable, and are also the C interface's status codes.
enum class ErrorCode {
  invalid_argument = 1,  ///< An unknown name, a wrong value, or arguments that do not fit.
  bad_package = 2,       ///< A package that is unreadable, damaged, too new or not the one meant.
  no_route = 3,          ///< Nothing in the package can run on the device with what is installed.
  link_failed = 4,       ///< A linker refused its inputs, or its result lacks what was asked for.
  link_forbidden = 5,    ///< KERNPACK_NO_LINK is set and a link is needed.
  compile_failed = 6,    ///< A caller's source does not compile.
  missing_library = 7,   ///< The driver, nvJitLink or NVRTC cannot be opened.
  driver = 8,            ///< A call to the CUDA driver failed.
  device = 9,            ///< A kernel raised an error. The exception is a DeviceError.
  system = 10,           ///< A file could not be read or written.
};

/// `what()` holds the cause, the log and the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& cause, const std::string& remedy = {},
        const std::string& log = {});

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  // What holds a string is not inline, so that the linker sees which ABI of it the caller has.
  [[nodiscard]] const std::string& cause() const noexcept;
  /// What to do about it. May be empty.
  [[nodiscard]] const std::string& remedy() const noexcept;
  /// What the linker or compiler printed. May be empty.
  [[nodiscard]] const std::string& log() const noexcept;

 private:
  struct Parts;
  ErrorCode code_;
  std::shared_ptr<const Parts> parts_;
};

/// What a kernel reported with KERNPACK_RAISE.
struct KERNPACK_DETAIL_STRING_LAYOUT DeviceReport {
  std::string message;
  std::string file;
  int line = 0;
  std::array<unsigned, 3> block = {};
  std::array<unsigned, 3> thread = {};
};

class DeviceError : public Error {
 public:
  DeviceError(const std::string& kernel, DeviceReport report);

  [[nodiscard]] const DeviceReport& report() const noexcept;

 private:
  std::shared_ptr<const DeviceReport> report_;
};

}  // namespace KERNPACK_ABI
}  // namespace kernpack
