// The runtime's way into the public value types.
#pragma once

#include <memory>

#include <kernpack/package.hpp>

namespace kernpack::detail {

struct Access {
  static Kernel kernel(std::shared_ptr<Instance> instance) { return Kernel(std::move(instance)); }
  static const std::shared_ptr<Instance>& instance(const Kernel& kernel) {
    return kernel.instance_;
  }
  static Package package(std::shared_ptr<PackageState> state) { return Package(std::move(state)); }
  static const std::shared_ptr<PackageState>& state(const Package& package) {
    return package.state_;
  }
  static const std::shared_ptr<CodeState>& state(const Code& code) { return code.state_; }
};

}  // namespace kernpack::detail
