// Names all that the first release's C++ headers offer, as C++17. It only has to compile and link.
#include <type_traits>

#include <kernpack/device_error.cuh>
#include <kernpack/kernpack.hpp>
#include <old/kernels.hpp>

namespace first_release {

using namespace kernpack;

template <class Enum, size_t Count>
constexpr bool count_from(int number, const Enum (&values)[Count]) {
  for (const Enum value : values) {
    if (static_cast<int>(value) != number++) return false;
  }
  return true;
}

static_assert(count_from(1, {ErrorCode::invalid_argument, ErrorCode::bad_package,
                             ErrorCode::no_route, ErrorCode::link_failed, ErrorCode::link_forbidden,
                             ErrorCode::compile_failed, ErrorCode::missing_library,
                             ErrorCode::driver, ErrorCode::device, ErrorCode::system}));
static_assert(count_from(0, {Form::lto, Form::ptx, Form::cubin}));
static_assert(count_from(0, {Architecture::Kind::plain, Architecture::Kind::family,
                             Architecture::Kind::specific}));
static_assert(count_from(0, {Route::prelinked, Route::cache, Route::lto, Route::nvjitlink,
                             Route::driver}));
static_assert(count_from(0, {LogLevel::warning, LogLevel::info, LogLevel::debug}));
static_assert(count_from(0, {InputKind::ptx, InputKind::cubin, InputKind::fatbin, InputKind::ltoir,
                             InputKind::object, InputKind::library}));
static_assert(KERNPACK_VERSION_MAJOR * 1000 + KERNPACK_VERSION_MINOR + KERNPACK_VERSION_PATCH > 0);
static_assert(sizeof(kernpack_device::ErrorRecord) == 480);
static_assert(std::is_base_of_v<std::runtime_error, Error> &&
              std::is_base_of_v<Error, DeviceError>);

// C++17 has no designators, so programs rely on the order of fields.
constexpr LaunchConfig config = {{1, 2, 3}, 4, 5, nullptr, {6, 7}, true};
static_assert(config.grid.z == 3 && config.block.x == 4 && config.shared_memory == 5 &&
              config.stream == nullptr && config.cluster.y == 7 && config.cooperative);
constexpr Architecture hopper = {90, Architecture::Kind::specific};
static_assert(hopper.number == 90 && hopper.kind != Architecture::Kind::plain &&
              hopper != Architecture{90} && hopper.capability() == Capability{9, 0} &&
              hopper.capability().number() == 90 && hopper.capability().major == 9);

template <class... Values>
void use(const Values&... /*values*/) {}

void architectures() {
  const Capability device = Capability::parse("9.0");
  use(Capability::current() != device, device.minor, device.name(), hopper.name());
  use(Architecture::parse("90a") == hopper, hopper.serves(device), hopper.runs_on(device));
  use(name_of(Form::lto), name_of(Route::lto));
}

void kernels(const std::string& text, Stream stream, float* value) {
  const Package package = Package::open(text);
  use(Package::from_memory(text.data(), text.size()).name(), package.kernels().at(0).size());
  for (const Axis& axis : package.axes(text)) use(axis.name, axis.values.at(0));
  use(Code::ltoir(text), Code::ptx(text, text), Code::fatbin(text), Code::file(text, text));
  const KernelOptions options = {{{"change", Code::source(text, text)}}, Form::ptx, true};
  use(options.slots.size(), options.form.value(), options.instant_start);
  const std::vector<AxisValue> values = {{"a", "label"}, {"b", 1}, {"c", true}, {text, text}};
  use(values[0].axis, values[0].value, package.kernel("apply"));

  const Kernel kernel = package.kernel("apply", values, options);
  const void* const address = static_cast<const void*>(&value);
  const size_t size = sizeof(void*);
  kernel.launch(config, value);
  kernel.launch_raw(config, &address, &size, 1);
  kernel.preload();
  kernel.check(stream);
  kernel.read_global(text, value, sizeof *value, stream);
  kernel.write_global(text, value, sizeof *value, stream);
  const Global<int> global = kernel.global<int>(text);
  global.write(global.read(stream), stream);
  use(global.address(), kernel.locate_global(text).second, kernel.link_for({9, 0}));
  use(kernel.handle(), kernel.occupancy(32, 0), kernel.name());
  const Choice choice = kernel.choice();
  use(choice.architecture, choice.route, choice.form, choice.values.at(text));
  const Attributes attributes = kernel.attributes();
  use(attributes.registers, attributes.max_block_size, attributes.static_shared_memory,
      attributes.local_memory, attributes.constant_memory);

  const TypedKernel<void(float*)> typed = old::apply<float>(old::ApplyAxes{unset}, options);
  typed.launch(config, value);
  use(old::Type::f32, old::package().name(), old::apply<float>({2}));
  prefetch({kernel, typed}).get();
}

void linking(const std::string& text) {
  LinkOptions options = {hopper, LinkBackEnd::nvjitlink, true, 64, 3};
  use(options.architecture, options.back_end == LinkBackEnd::driver, options.lto);
  options.max_registers = options.opt = options.split_compile = options.split_compile_extended =
      options.jump_table_density = 1;
  options.ftz = options.prec_div = options.prec_sqrt = options.fma = true;
  options.debug = options.lineinfo = options.optimize_unused_variables = options.no_cache =
      options.time = options.verbose = true;
  options.kernels_used = options.variables_used = options.ptxas_flags = {text};
  Linker linker(options);
  use(linker.add(InputKind::ptx, text, text).add_file(text).cubin(), linker.ptx());
  use(linker.info_log(), linker.error_log());
}

void diagnostics(const DeviceError& error) {
  set_log_callback([](LogLevel /*level*/, std::string_view /*text*/) {});
  const Counters totals = counters();
  use(totals.links, totals.failed_links, totals.link_microseconds, totals.prelinked_hits,
      totals.disk_cache_hits, totals.libraries_loaded, totals.libraries_unloaded);
  const DeviceReport& report = error.report();
  use(report.message, report.file, report.line, report.block[2], report.thread[2]);
  use(Error(error.code(), error.cause(), error.remedy(), error.log()));
}

}  // namespace first_release
