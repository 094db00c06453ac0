// The runtime's way into the public value types.
#pragma once

#include <memory>

#include <kernpack/linker.hpp>
#include <kernpack/package.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

struct Access {
  static Kernel kernel(std::shared_ptr<Instance> instance) { return Kernel(std::move(instance)); }
  static const std::shared_ptr<Instance>& instance(const Kernel& kernel) {
    return kernel.instance_;
  }
  static Call call(std::shared_ptr<Instance> instance) { return Call(std::move(instance)); }
  static const std::shared_ptr<Instance>& instance(const Call& call) { return call.instance_; }
  static Package package(std::shared_ptr<PackageState> state) { return Package(std::move(state)); }
  static const std::shared_ptr<PackageState>& state(const Package& package) {
    return package.state_;
  }
  static const std::shared_ptr<CodeState>& state(const Code& code) { return code.state_; }
  /// Links with one given copy of nvJitLink, or if that is null with the usual one.
  static Linker linker(LinkOptions options, const NvidiaLibrary* nvjitlink) {
    return {std::move(options), nvjitlink};
  }
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
