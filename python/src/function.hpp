// A kernel's call, as the functions of kernpack._calls reach it.
#pragma once

#include <list>

#include "errors.hpp"
#include "kernel/package_state.hpp"
#include "pattern.hpp"

namespace kernpack::python {

/// The interpreter's lock guards it. Its values are one for each of `parameters`, `sizes` and
/// `axes`, and then a stream.
class Function {
 public:
  Function(const Package& package, const std::string& name, const std::vector<AxisValue>& values,
           KernelOptions options);

  /// Gives the results.
  nb::object call(std::span<PyObject* const> values);
  /// With the value of each axis.
  std::pair<CallChoice, std::map<std::string, std::string>> choice(
      std::span<PyObject* const> values);

  /// A call with values that have these marks.
  struct Use {
    std::vector<Mark> marks;
    int device = 0;
    std::vector<nb::object> axes;
    std::shared_ptr<detail::Instance> instance;
    const detail::CallBinding* binding = nullptr;
    Pattern pattern;
  };
  const Use& use_for(std::span<const Mark> marks, int device, std::span<PyObject* const> axes);

  [[nodiscard]] const detail::PackageFile& file() const { return package_->file(); }
  [[nodiscard]] const detail::Request& request() const { return request_; }
  /// The same in another process for the same call of the same package.
  [[nodiscard]] std::string identity() const;
  /// Runs `action`, and names the kernel in what that finds wrong with an argument.
  template <class Action>
  auto naming_errors(const Action& action) const {
    try {
      return action();
    } catch (const BadArgument& error) {
      refuse_call("call", file().index(), request_.kernel, error);
    }
  }

  /// Those of its first variant.
  detail::EntryView entry;
  /// The sizes that are no parameters, and the axes that are still open.
  std::vector<std::string> sizes, axes;
  Paths paths;

 private:
  template <class Action>
  auto with_arguments(std::span<PyObject* const> values, const Action& action);
  Use make_use(std::span<const Mark> marks, int device, std::span<PyObject* const> given_axes);

  std::shared_ptr<detail::PackageState> package_;
  detail::Request request_;
  KernelOptions options_;
  std::list<Use> uses_;
};

}  // namespace kernpack::python
