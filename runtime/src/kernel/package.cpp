// Opening packages, and looking up kernels by name and through generated headers.
#include <kernpack/package.hpp>

#include <kernpack/typed.hpp>

#include "base/access.hpp"
#include "base/text.hpp"
#include "kernel/package_state.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

Kernel kernel_for(const std::shared_ptr<PackageState>& package, Request request,
                  const KernelOptions& options) {
  request.form = options.form;
  for (const auto& [slot, code] : options.slots) request.slots.emplace(slot, Access::state(code));
  if (!request.slots.empty()) {
    check_request(package->file().index(), request);
    return Access::kernel(std::make_shared<Instance>(*package, std::move(request), package));
  }
  std::shared_ptr<Instance> instance(package, &package->instance(request));
  return Access::kernel(options.instant_start ? Instance::start_instantly(instance) : instance);
}

Request request_of(const format::Index& index, std::uint32_t kernel, std::span<const Word> words) {
  Request request{.kernel = kernel, .given = Assignment(index.axes()->size(), none)};
  for (size_t i = 0; i < words.size(); ++i) {
    const std::uint32_t position = at(at(index.kernels(), kernel)->axes(), i);
    const format::Axis& axis = *at(index.axes(), position);
    const Word word = words[i];
    if (word == no_word) continue;
    const bool is_position =
        axis.kind() == format::AxisKind::label && word >= 0 && word < axis.values()->size();
    request.given[position] = is_position ? word : find_value(axis, concat(word));
  }
  return request;
}

/// The Package owns nothing, so that copying its kernels touches no reference count.
const Package& immortal(std::unique_ptr<PackageState> state, std::uint64_t fingerprint,
                        std::string_view origin) {
  if (state->file().index().fingerprint() != fingerprint) {
    throw Error(ErrorCode::bad_package,
                concat("'", origin, "' does not match the header that this program was built with"),
                "Install the package that was built with the program.");
  }
  return *new Package(Access::package({std::shared_ptr<void>(), state.release()}));
}

}  // namespace

const Package& open_embedded(const void* bytes, std::size_t size, std::uint64_t fingerprint) {
  const std::string origin = "the embedded package";
  const std::string_view memory(static_cast<const char*>(bytes), size);
  return immortal(std::make_unique<PackageState>(memory, origin), fingerprint, origin);
}

const Package& open_external(const char* file, const void* anchor,
                             std::initializer_list<const char*> folders,
                             std::uint64_t fingerprint) {
  const std::string home = folder_of(module_path(anchor));
  const std::string named = environment("KERNPACK_PACKAGE_PATH");
  std::vector<std::string> paths;
  for (const auto folder : split(named, ':')) paths.push_back(concat(folder, '/', file));
  paths.push_back(concat(home, '/', file));
  for (const char* folder : folders) paths.push_back(concat(home, '/', folder, '/', file));
  for (const std::string& path : paths) {
    if (file_status(path)) return immortal(std::make_unique<PackageState>(path), fingerprint, path);
  }
  throw Error(ErrorCode::bad_package, concat("cannot find the package '", file, "'"),
              "Put it at one of these paths, or name its folder in KERNPACK_PACKAGE_PATH.",
              join(paths, "\n"));
}

const Package& open_once(std::atomic<const Package*>& opened, const Package& (*open)()) {
  static constinit Mutex mutex;
  const std::scoped_lock lock(mutex);
  if (opened.load() == nullptr) opened.store(&open());
  return *opened.load();
}

Kernel look_up(const Package& package, std::uint32_t kernel, const Word* words, std::size_t count) {
  const std::shared_ptr<PackageState>& state = Access::state(package);
  Instance* instance = state->typed().find(kernel, {words, count});
  if (instance == nullptr) [[unlikely]] {
    instance = &state->instance(request_of(state->file().index(), kernel, {words, count}));
    state->typed().insert(kernel, {words, count}, instance);
  }
  return Access::kernel({state, instance});
}

Kernel look_up(const Package& package, std::uint32_t kernel, const Word* words, std::size_t count,
               const KernelOptions& options) {
  const std::shared_ptr<PackageState>& state = Access::state(package);
  if (!options.slots.empty() || options.form) {
    return kernel_for(state, request_of(state->file().index(), kernel, {words, count}), options);
  }
  Kernel full = look_up(package, kernel, words, count);
  if (!options.instant_start) return full;
  return Access::kernel(Instance::start_instantly(Access::instance(full)));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail

namespace kernpack {

using namespace detail;

Package Package::open(const std::string& path) {
  return Package(std::make_shared<PackageState>(path));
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
