// A kernel that is launched by name, with Python's values as its arguments.
#pragma once

#include <list>
#include <map>

#include "kernel/instance.hpp"
#include "pattern.hpp"

namespace kernpack::python {

/// The interpreter's lock guards it.
class Launcher {
 public:
  explicit Launcher(Kernel own) : kernel(std::move(own)) {}

  void launch(std::span<PyObject* const> values, const LaunchConfig& config, nb::handle stream);

  const Kernel kernel;

 private:
  struct Use {
    std::vector<Mark> marks;
    const detail::Binding* binding;
    Pattern pattern;
  };

  struct Uses {
    Paths paths;
    std::list<Use> patterns;
  };

  Uses& uses_with(size_t count);

  /// By the number of arguments, in which architectures may differ.
  std::map<size_t, Uses> uses_;
};

}  // namespace kernpack::python
