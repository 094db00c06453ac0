// The public Package: opening one, and its kernels by name.
#include <kernpack/package.hpp>

#include "kernel/package_state.hpp"
#include "link/toolkit_choice.hpp"

namespace kernpack {

using namespace detail;

Package Package::open(const std::string& path) {
  return Package(std::make_shared<PackageState>(package_file_for(path)));
}

Package Package::from_memory(const void* bytes, std::size_t size) {
  const std::string_view memory(static_cast<const char*>(bytes), size);
  return Package(std::make_shared<PackageState>(memory, std::string("the package in memory")));
}

std::string_view Package::name() const { return state_->file().name(); }

std::vector<std::string> Package::kernels() const {
  std::vector<std::string> names;
  for (const auto* kernel : *state_->file().index().kernels())
    names.push_back(kernel->name()->str());
  return names;
}

std::vector<Axis> Package::axes(std::string_view kernel) const {
  const format::Index& index = state_->file().index();
  std::vector<Axis> axes;
  for (const std::uint32_t position : *index.kernels()->Get(find_kernel(index, kernel))->axes()) {
    const format::Axis& axis = *at(index.axes(), position);
    axes.push_back({axis.name()->str(), strings_of(axis.values())});
  }
  return axes;
}

Kernel Package::kernel(std::string_view name, const std::vector<AxisValue>& values,
                       const KernelOptions& options) const {
  const format::Index& index = state_->file().index();
  return kernel_for(state_, parse_request(index, find_kernel(index, name), values), options);
}

}  // namespace kernpack
