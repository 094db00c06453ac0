// libNVVM, opened at run time.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "request.hpp"

namespace kernpack::ir {

enum class Form { ptx, ltoir };

class Nvvm {
 public:
  explicit Nvvm(const Request& request);
  ~Nvvm();

  // The IR and debug metadata versions, as !nvvmir.version lists them.
  [[nodiscard]] std::array<int, 4> ir_version() const;

  // Compiles `text` with what it needs of libdevice. Failures and crashes are blamed on `source`.
  [[nodiscard]] std::string compile(const std::string& source, const std::string& text,
                                    Form form) const;

 private:
  struct Functions;

  std::unique_ptr<Functions> functions_;
  std::string libdevice_;
  Target target_;
  Options options_;
};

}  // namespace kernpack::ir
