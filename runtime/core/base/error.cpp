#include <kernpack/error.hpp>

#include "base/text.hpp"

namespace kernpack {
namespace {

using detail::concat;

std::string whole_message(const std::string& cause, const std::string& remedy,
                          const std::string& log) {
  std::string text = cause;
  for (const std::string_view line : detail::split(log, '\n')) text += concat("\n  | ", line);
  return remedy.empty() ? text : concat(text, '\n', remedy);
}

}  // namespace

struct Error::Parts {
  std::string cause, remedy, log;
};

Error::Error(ErrorCode code, const std::string& cause, const std::string& remedy,
             const std::string& log)
    : std::runtime_error(whole_message(cause, remedy, log)),
      code_(code),
      parts_(std::make_shared<Parts>(Parts{cause, remedy, log})) {}

const std::string& Error::cause() const noexcept { return parts_->cause; }
const std::string& Error::remedy() const noexcept { return parts_->remedy; }
const std::string& Error::log() const noexcept { return parts_->log; }

const DeviceReport& DeviceError::report() const noexcept { return *report_; }

DeviceError::DeviceError(const std::string& kernel, DeviceReport report)
    : Error(ErrorCode::device,
            concat(report.file, ':', report.line, ": ", report.message, " (kernel '", kernel,
                   "', block ", detail::join(report.block, ","), ", thread ",
                   detail::join(report.thread, ","), ")")),
      report_(std::make_shared<DeviceReport>(std::move(report))) {}

}  // namespace kernpack
