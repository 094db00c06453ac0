#include "kernel/specialized.hpp"

#include <array>

#include "base/text.hpp"
#include "kernel/launch.hpp"
#include "kernel/package_state.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

struct ScratchPool {
  CUdevice device;
  CUmemoryPool pool = nullptr;
  ScratchPool* next = nullptr;
};

constinit Mutex scratch_mutex;
ScratchPool* scratch_pools = nullptr;

/// The device's default pool gives its memory back at each wait, and mapping it again is slow.
CUmemoryPool scratch_pool(CUdevice device) {
  const std::scoped_lock lock(scratch_mutex);
  for (const ScratchPool* each = scratch_pools; each != nullptr; each = each->next) {
    if (each->device == device) return each->pool;
  }
  const RelaxedCapture relaxed;
  const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
  CUmemoryPool pool = nullptr;
  cuuint64_t everything = UINT64_MAX;
  check(driver().pool_create(&pool, &properties), "make a pool for scratch memory");
  driver().pool_set_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &everything);
  scratch_pools = new ScratchPool{device, pool, scratch_pools};
  return pool;
}

/// It is taken and given back in the order of the stream, which a capture records too.
struct Scratch {
  Stream stream;
  CUdeviceptr address = 0;

  explicit Scratch(Stream its_stream) : stream(its_stream) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (address != 0) driver().free_async(address, stream);
  }
};

[[noreturn]] void refuse(const Instance& instance, std::string_view cause) {
  throw_error(ErrorCode::invalid_argument,
              concat("cannot launch ", instance.description(), ": ", cause));
}

CUresult encode(CUtensorMap& map, const format::TensorMap& stored, const cuuint64_t* values) {
  const size_t rank = stored.rank();
  std::array<cuuint32_t, highest_rank> box;
  std::array<cuuint32_t, highest_rank> steps;
  for (size_t i = 0; i < rank; ++i) {
    box[i] = values[2 + 2 * rank + i];
    steps[i] = 1;
  }
  const CUresult result = driver().encode_tensor_map(
      &map, static_cast<CUtensorMapDataType>(stored.type()), rank,
      reinterpret_cast<void*>(values[0]), values + 2, values + 3 + rank, box.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, static_cast<CUtensorMapSwizzle>(stored.swizzle()),
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, static_cast<CUtensorMapFloatOOBfill>(stored.fill()));
  // Drivers up to CUDA 13.1 set a bit with which the hardware may fault on a small tensor.
  if (values[1] < 128U << 10U && driver_version() <= CudaVersion{13, 1})
    map.opaque[1] &= ~(cuuint64_t{1} << 21U);
  return result;
}

}  // namespace

void load_specializations(PackageState& package, Binding& binding, Capability device) {
  const Recipe& recipe = binding.recipe;
  const EntryView entry = entry_of(package.file().index(), recipe);
  if (entry.entry->specializations() == nullptr) return;
  const NameScope scope{entry, recipe.values, {}, limits_of(binding.device)};
  add_formulas(entry.entry->requirements(), scope, binding.requirements);
  binding.specializations = specializations_of(scope);
  binding.specialized = std::vector<Binding>(binding.specializations.size());
  for (size_t i = 0; i < binding.specialized.size(); ++i) {
    const format::Specialization& stored = *binding.specializations[i].stored;
    Binding& own = binding.specialized[i];
    own.device = binding.device;
    own.recipe.architecture = recipe.architecture;
    KeyBuilder key;
    key.add(recipe.key).add(device.number()).add("image").add(stored.image());
    const auto load = [&] {
      const Linked linked{package.file().image(*recipe.ingredients[0].section, stored.image()),
                          Route::prelinked, Form::cubin};
      return std::make_shared<Library>(linked, recipe, device);
    };
    const bool is_last = i + 1 == binding.specialized.size();
    own.library = is_last ? binding.library : package.libraries().get(key.key(), true, load);
    own.kernel = own.library->kernel(0);
    if (stored.scratch() != 0) binding.scratch_pool = scratch_pool(binding.device);
    if (stored.cluster() == 0) continue;
    check(
        driver().kernel_set_attribute(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                                      CU_CLUSTER_SCHEDULING_POLICY_SPREAD, own.kernel, own.device),
        "spread the clusters");
  }
}

void launch_specialized(const Instance& instance, const Binding& binding, Stream stream,
                        LaunchConfig config, Addresses arguments) {
  if (const Formula* const unmet = first_false(binding.requirements, arguments))
    refuse(instance, unmet->describe(arguments) + " is false");
  const size_t chosen = specialization_for(binding.specializations, arguments);
  const Specialization& own = binding.specializations[chosen];
  own.complete(config);

  std::array<cuuint64_t, most_values> values;
  for (size_t i = 0; i < own.values.size(); ++i) values[i] = own.values[i](arguments);
  alignas(64) std::array<CUtensorMap, most_tensor_maps> maps;
  CUtensorMap* map = maps.data();
  for (const format::TensorMap* each : items(own.stored->tensor_maps())) {
    const auto make = [&] { return encode(*map, *each, &values[each->first_value()]); };
    check(in_live_context(binding.device, make),
          "make a tensor descriptor, which must have no length of zero");
    ++map;
  }
  Scratch scratch(stream);
  if (size_t bytes = own.stored->scratch(); bytes != 0) {
    for (const long long length : {config.grid.x, config.grid.y, config.grid.z}) {
      if (length <= 0 || __builtin_mul_overflow(bytes, length, &bytes))
        refuse(instance, "its grid is empty, or too large");
    }
    const auto take = [&] {
      return driver().allocate_async(&scratch.address, bytes, binding.scratch_pool, stream);
    };
    check(in_live_context(binding.device, take), "allocate scratch memory");
  }

  std::array<const void*, most_arguments> all;
  const void** next = all.data();
  for (const format::Argument* each : items(own.stored->arguments())) {
    using format::Source;
    const size_t position = each->position();
    // The driver reads as much of a value as the parameter has, which is its low bytes.
    *next++ = each->source() == Source::parameter    ? arguments[position]
              : each->source() == Source::value      ? static_cast<const void*>(&values[position])
              : each->source() == Source::tensor_map ? static_cast<const void*>(&maps[position])
                                                     : &scratch.address;
  }
  launch_bound(instance, binding.specialized[chosen], stream, config, all.data());
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
