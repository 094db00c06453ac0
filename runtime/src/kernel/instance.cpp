#include "kernel/instance.hpp"

#include <algorithm>

#include "base/background.hpp"
#include "base/lists.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "code/code_state.hpp"
#include "kernel/package_state.hpp"
#include "kernel/specialized.hpp"
#include "link/back_ends.hpp"
#include "link/offer.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

void describe_parameters(const PackageFile& file, const format::Entry& entry, Binding& binding) {
  Expected& expected = binding.expected;
  for (const format::Parameter* each : items(entry.parameters()))
    expected.add(each->size(), each->kind(), view(each->name()));
  if (!expected.sizes.empty()) return;
  const auto add = [&](size_t size) { expected.add(size, format::ValueKind::unknown, {}); };
  if (const auto sizes = parameter_sizes_of(entry, file.header().version)) {
    std::ranges::for_each(*sizes, add);
    return;
  }
  size_t offset = 0;
  size_t size = 0;
  while (driver().kernel_get_parameter(binding.kernel, expected.sizes.size(), &offset, &size) ==
         CUDA_SUCCESS) {
    add(size);
  }
}

/// What binding to a device would do.
struct DryRun {
  DryRun(const PackageFile& file, const Request& request, CUdevice device) {
    const Settings settings = current_settings();
    // Its search for nvJitLink is kept, so that an instant start looks only once here.
    machine = machine_of_device(file.toolkit(), device, settings);
    machine.find_linker = [find = machine.find_linker, found = std::make_shared<Found>()] {
      if (!*found) *found = find();
      return **found;
    };
    Policy policy = Policy::of(settings, request.form);
    policy.dry_run = true;
    auto [taken, linked] = link_request(file, request, machine, policy);
    recipe = std::move(taken);
    route = linked.route;
  }

  using Found = std::optional<std::optional<NvidiaLibrary>>;

  Machine machine;
  Recipe recipe;
  Route route;
};

}  // namespace

void Expected::add(size_t size, format::ValueKind kind, std::string_view name) {
  using enum format::ValueKind;
  sizes.push_back(size);
  names.push_back(name);
  kinds += kind >= boolean && kind <= unsigned_integer ? number_kind<int>
           : kind == floating                          ? number_kind<float>
                                                       : number_kind<void*>;
}

Instance::Instance(PackageState& package, Request request, bool is_stand_in)
    : package_(package), request_(std::move(request)), is_stand_in_(is_stand_in) {}

const PackageFile& Instance::file() const { return package_.file(); }

std::string Instance::description() const { return describe_kernel(index(), request_.kernel); }

const Binding& Instance::load(CUdevice device) {
  const Activity activity(Activity::Kind::link);
  const PackageFile& file = package_.file();
  const Settings settings = current_settings();
  const Machine machine = machine_of_device(file.toolkit(), device, settings);
  Policy policy = Policy::of(settings, is_stand_in_ ? Form::cubin : request_.form);
  policy.driver_first = is_stand_in_;
  if (is_stand_in_) policy.cache = {};

  auto binding = std::make_unique<Binding>();
  std::vector<Loss> losses;
  const auto earlier = for_first_architecture(file, request_, machine, [&](const Recipe& recipe) {
    KeyBuilder key;
    key.add(recipe.key).add(machine.device.number()).add(policy.form ? name_of(*policy.form) : "");
    binding->library = package_.libraries().get(key.key(), recipe.filled.empty(), [&] {
      std::shared_ptr<Library> library;
      policy.load = [&](const Linked& linked) {
        library = std::make_shared<Library>(linked, recipe, machine.device);
      };
      losses = obtain(file, recipe, machine, policy).losses;
      return library;
    });
    binding->recipe = Recipe(recipe);
  });
  const Recipe& recipe = binding->recipe;
  add_in_front(losses, earlier);
  if (!is_stand_in_) warn_of_slower_route(file, recipe, binding->library->form(), losses);
  if (is_recording(settings) && !is_stand_in_ && recipe.filled.empty())
    record_kernel(settings, file, request_, recipe, machine.device);
  for (const FilledSlot& slot : recipe.filled) {
    const std::scoped_lock lock(slot.code->mutex);
    slot.code->libraries.insert(binding->library);
  }

  const std::uint32_t member = at(index().kernels(), request_.kernel)->member();
  const format::Entry& entry = *at(recipe.variant->entries(), member);
  binding->device = device;
  binding->kernel = binding->library->kernel(member);
  describe_parameters(file, entry, *binding);
  load_specializations(package_, *binding, machine.device);
  binding->check_after_launch = recipe.debug && binding->library->raises();
  return bindings_.add(std::move(binding), mutex_);
}

void Instance::load_linker() const {
  try {
    const Activity activity;
    DryRun run(file(), request_, current_device());
    if (run.route != Route::lto && run.route != Route::nvjitlink) return;
    if (const auto& linker = run.machine.with_linker().nvjitlink) load_nvjitlink(*linker);
  } catch (const Error& error) {
    log(LogLevel::debug, "the background link will find this too: " + error.cause());
  }
}

bool Instance::worth_a_stand_in(CUdevice device) const {
  DryRun full(file(), request_, device);
  if (full.route != Route::lto || full.recipe.stateful || !full.recipe.filled.empty()) return false;
  // The stand-in must be the same variant: another architecture's may have other defaults.
  const Offer offer = offer_of(file(), full.recipe, full.machine.device);
  return std::ranges::any_of(
      linking_routes(offer, full.machine.with_linker()),
      [](const Attempt& each) { return each.form == Form::cubin && !each.obstacle; });
}

std::shared_ptr<Instance> Instance::start_instantly(const std::shared_ptr<Instance>& full) {
  const CUdevice device = current_device();
  if (full->find(device) != nullptr) return full;
  const Activity activity;
  std::unique_lock lock(full->mutex_);
  if (!full->stand_in_) {
    full->stand_in_ = std::make_unique<Instance>(full->package_, full->request_, true);
  }
  lock.unlock();
  std::shared_ptr<Instance> stand_in(full, full->stand_in_.get());
  if (stand_in->find(device) != nullptr) return stand_in;
  if (!full->worth_a_stand_in(device)) return full;
  try {
    stand_in->bind(device);
  } catch (const Error& error) {
    log(LogLevel::info, "no instant start: " + error.cause());
    return full;
  }
  // Loading takes as long as the whole instant start.
  if (!main_thread_is_watched()) full->load_linker();
  bind_in_background(full, [name = full->description()](const std::exception_ptr& error) {
    if (error) warn_once(name + " stays at its instant start: its LTO link failed");
  });
  return stand_in;
}

std::shared_ptr<Instance> Instance::for_background(std::shared_ptr<Instance> instance) {
  if (!instance->file().is_borrowed()) return instance;
  auto lease = instance->package_.lease();
  if (instance->request_.slots.empty()) return {lease, instance.get()};
  // The package may drop one with callers' code. Its twin's library reaches it through the cache.
  return {new Instance(instance->package_, instance->request_),
          [lease = std::move(lease)](const Instance* twin) { delete twin; }};
}

void bind_in_background(const std::shared_ptr<Instance>& handle,
                        std::function<void(const std::exception_ptr&)> done) {
  const Activity activity;
  auto instance = Instance::for_background(handle);
  const CUdevice device = current_device();
  run_in_background([instance = std::move(instance), done = std::move(done), device] {
    std::exception_ptr error;
    try {
      // The caller may destroy a context of its own meanwhile, and a library belongs to none.
      const PrimaryContext context(device);
      instance->bind(device);
    } catch (...) {
      error = std::current_exception();
    }
    done(error);
  });
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
