#include "targets.hpp"

#include <cstring>

#include "access.hpp"
#include "base/bytes.hpp"
#include "call/call_plan.hpp"
#include "call/numbers.hpp"
#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "code/glue.hpp"
#include "code/ptx_slice.hpp"
#include "code/registers.hpp"
#include "code/slot_source.hpp"
#include "code/symbol_names.hpp"
#include "compare/machine_code.hpp"
#include "facts/architecture_tests.hpp"
#include "facts/definitions.hpp"
#include "facts/footprint.hpp"
#include "facts/layout.hpp"
#include "facts/namespaces.hpp"
#include "front_ends/containers.hpp"
#include "generate/header.hpp"
#include "generate/names.hpp"
#include "generate/unit_source.hpp"
#include "init/draft.hpp"
#include "link/clashes.hpp"
#include "link/disk_cache.hpp"
#include "link/routes.hpp"
#include "manifest/nvcc_flags.hpp"
#include "manifest/signature.hpp"
#include "nvidia/library_search.hpp"
#include "nvidia/standard_headers.hpp"
#include "pack/call_tables.hpp"
#include "pack/index.hpp"
#include "pack/package_writer.hpp"
#include "pack/strip.hpp"
#include "step/chunks.hpp"
#include "tools/process.hpp"
#include "tuning/fit.hpp"
#include "tuning/recording.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::compiler;
using namespace kernpack::detail;

void feed_manifest(const std::string& bytes) {
  Diagnostics diagnostics("m.yaml", bytes);
  const Plan plan = make_plan(diagnostics, {.platform = {{13, 0}}});
  check_header_names(*plan.manifest, diagnostics);
  const std::string index = serialise(make_index(plan));
  generate_header(*flatbuffers::GetRoot<format::Index>(index.data()));
  for (const UnitSpec& unit : plan.units)
    generate_unit(decode_unit(encode_unit(unit)), 0, unit.variants.size(), {}, {});
}

const Manifest& some_manifest() {
  static const Manifest manifest = [] {
    Diagnostics diagnostics("m.yaml", "axes: {n: [1, 2], type: {f: {T: float*, v: [1, 4]}}}");
    return read_manifest(diagnostics);
  }();
  return manifest;
}

void feed_signature(const std::string& bytes) {
  const Manifest& manifest = some_manifest();
  parse_signature(bytes);
  with_dependent_types(bytes, {"T"});
  Diagnostics diagnostics("m.yaml", bytes);
  AxisSet mentioned;
  manifest.axes.mention({bytes}, mentioned, diagnostics);
  diagnostics.throw_if_errors();
  parse_signature(manifest.axes.expand({bytes}, Values(manifest.axes.all().size(), 0)).value);
}

/// Makes the checksums right, so that the bytes reach what lies behind them.
void reseal(std::string& bytes) {
  auto header = read_at<PackageHeader>(bytes, 0);
  const std::string_view index = bytes_at(bytes, sizeof header, header.index_size);
  const auto seal_index = [&] {
    header.index_checksum = checksum(index);
    std::memcpy(bytes.data(), &header, sizeof header);
  };
  seal_index();
  const PackageFile file(bytes, "fuzz");
  const std::string_view data = std::string_view(bytes).substr(sizeof header + index.size());
  const auto seal = [&](std::uint64_t start, const auto& block) {
    const_cast<std::remove_cvref_t<decltype(block)>&>(block).mutate_checksum(
        checksum(bytes_at(data, start + block.offset(), block.size())));
  };
  for (const format::Group* group : items(file.index().groups())) seal(0, *group);
  for (const format::Unit* unit : *file.index().units()) {
    for (const format::Section* each : items(unit->sections())) seal(0, *each->details());
    const auto& sections = items(unit->version1_sections());
    for (std::uint32_t i = 0; i < sections.size(); ++i) {
      auto each = copy_at<format::Version1Section>(&sections, i);
      seal(each.offset(), each.details());
      std::memcpy(const_cast<std::uint8_t*>(sections.Data()) + i * sizeof each, &each, sizeof each);
    }
  }
  seal_index();
}

/// Goes on after a refusal, so that one damaged table does not hide the rest.
template <class Step>
void unless_refused(const Step& step) {
  try {
    step();
  } catch (const Error&) {    // NOLINT(bugprone-empty-catch): a refusal is a right answer
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Each name is a size, and all have the same extreme value.
void feed_expression(const std::string& bytes) {
  Diagnostics diagnostics("m.yaml", bytes);
  const auto expression = parse_expression({bytes}, some_manifest().axes, diagnostics);
  if (!expression) return;
  std::vector<std::string_view> sizes;
  sizes.reserve(expression->names.size());
  for (const Expression::Name& name : expression->names) sizes.emplace_back(name.text);
  const std::string table = serialise(table_of(*expression));
  format::EntryT empty;
  empty.symbol = "k";
  const std::string entry = serialise(empty);
  const Formula formula(
      *flatbuffers::GetRoot<format::Expression>(table.data()),
      {{nullptr, flatbuffers::GetRoot<format::Entry>(entry.data())}, {1, 0, 1}, sizes});
  for (const std::int64_t value : {INT64_MIN, -1L, 0L, 7L, INT64_MAX})
    unless_refused([&] { formula(std::vector<const void*>(sizes.size(), &value).data()); });
}

/// All that a call does before it links, with arguments of just the recorded sizes.
void decide_call(const PackageFile& file, Request request) {
  request.is_call = true;
  check_request(file, request);
  CallPlan plan(file, request, {{9, 0}, 100, 1024});
  plan.use_tuning("9.0 X", {});
  for (const char byte : {'\0', '\2', '\xff'}) {
    std::vector<std::vector<char>> values;
    for (const format::Parameter* each : plan.entry.parameters()) {
      if (each->size() > 1U << 16U) return;
      describe_parameter(*each);
      values.emplace_back(each->size(), byte);
    }
    values.resize(values.size() + plan.sizes_needed, std::vector(sizeof(std::int64_t), byte));
    std::vector<const void*> addresses(values.size());
    std::ranges::transform(values, addresses.begin(), [](auto& each) { return each.data(); });
    unless_refused([&] { plan.check_arrays(addresses.data()); });
    unless_refused([&] {
      const Decision decision = plan.decide(addresses.data(), [&](size_t candidate) {
        return request_for(file, request, plan.candidates[candidate]).skipped == 0
                   ? Architecture{80}
                   : plan.candidates[candidate].architecture;
      });
      static_cast<void>(plan.reason(decision.candidate, addresses.data()));
    });
  }
}

/// All that the runtime does with a request before it calls a linker.
void look_up_request(const PackageFile& file, const Request& request) {
  const Machine machine{.device = {9, 0}, .driver = CudaVersion{13, 0}};
  check_request(file, request);
  const auto [recipe, linked] = link_request(file, request, machine, {.dry_run = true});
  named_values(file.index(), request.kernel, recipe.values);
  for (const FilledSlot& slot : recipe.filled) {
    for (const format::Declaration* each : slot.declarations)
      stub_ptx(view(each->symbol()), prototype_of(*each));
  }
}

void feed_package(std::string bytes) {
  static const Code code = Code::source("void f();");
  reseal(bytes);
  const PackageFile file(bytes, "fuzz");
  const format::Index& index = file.index();
  for (std::uint32_t kernel = 0; kernel < std::min(index.kernels()->size(), 16U); ++kernel) {
    for (const std::uint32_t value : {0U, 1U, none}) {
      Request request{kernel, Values(index.axes()->size(), value)};
      unless_refused([&] { look_up_request(file, request); });
      if (index.kernels()->Get(kernel)->call() != nullptr)
        unless_refused([&] { decide_call(file, request); });
      request.slots.emplace("change", Access::state(code));
      unless_refused([&] { look_up_request(file, request); });
    }
  }
  for (std::uint32_t i = 0; i < std::min(prelink_count(index), 16U); ++i)
    unless_refused([&] { return file.image(prelink_at(index, i)); });
  unless_refused([&] { generate_header(index); });
  std::vector<std::string> orphans;
  strip_package(file, {{9, 0}}, orphans);
}

/// The bytes are laid over a sound entry, which must then be found whole or not at all.
void feed_cache(const std::string& bytes) {
  static const ScratchFolder scratch;
  const DiskCache cache({.cache_dir = scratch.path()});
  cache.store({1, 2}, {{13, 0}, 3}, "code");
  const std::string folder = scratch.path() / "linked/13.0-0000000000000003/";
  const std::string path = folder + folder_entries(folder).at(0);
  std::string entry = read_file(path);
  entry.resize(bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) entry[i] = static_cast<char>(entry[i] ^ bytes[i]);
  write_file(path, entry, true);
  for (const auto& found : {cache.find({1, 2}, {{13, 0}, 3}), cache.find_any({1, 2}, {})}) {
    if (found.value_or("code") != "code") std::abort();
  }
}

/// The lines come without their checksums, and are results for a stored package.
void feed_tuning(const std::string& bytes) {
  static const ScratchFolder scratch;
  static const PackageFile file(KERNPACK_SOURCE "/tests/compatibility/tuned.kernpack");
  const std::string text = join(split(bytes, '\n'), "", [](std::string_view line) {
    return concat(line, '|', line_checksum(line), '\n');
  });
  Space space(file, request_titled(file, "tuned.shift", true), typical_limits({9, 0}));
  unless_refused([&] {
    TuningLines lines(text, "");
    Results results;
    results.read(lines);
    for (auto& [name, study] : results.studies) study.tables = fit_tables(space, study).tables;
    static_cast<void>(results.text());
  });
  write_file(scratch.path() / "results", text);
  space.plan.use_tuning("9.0 X", {.tuning = scratch.path() / "results"});
  for (const std::int64_t size : {0L, 128L, -4L}) {
    const std::vector<const void*> addresses(space.plan.arguments_passed(), &size);
    const size_t usual = space.plan.first_fit(0, addresses.data());
    static_cast<void>(
        space.plan.reason(space.plan.tuned(usual, addresses.data()), addresses.data()));
  }
}

/// The bytes are the record of a kernel, and that of a call.
void feed_recording(const std::string& bytes) {
  static const PackageFile file(KERNPACK_SOURCE "/tests/compatibility/tuned.kernpack");
  static const ScratchFolder scratch;
  for (const char* name : {"record.kernel", "record.call"}) {
    write_file(scratch.path() / name, bytes);
    unless_refused([&] { read_recording(file, {scratch.path()}); });
    remove_file(scratch.path() / name);
  }
}

/// The search for nvJitLink reads any file of that name.
void feed_library(const std::string& bytes) {
  static const ScratchFolder scratch;
  write_file(scratch.path() / "library", bytes);
  describe_nvjitlink(scratch.path() / "library");
}

void feed_cubin(const std::string& bytes) {
  if (is_cubin(bytes)) {
    for (const CubinSymbol& symbol : read_cubin(bytes).symbols) {
      if (symbol.kind == CubinSymbol::Kind::kernel)
        unless_refused([&] { read_machine_code(bytes, symbol.name); });
    }
    unless_refused([&] { chunks_of(bytes); });
    std::string edited = bytes;
    lower_virtual_architecture(edited, {75});
    restore_kernel_name(edited, "__nv_static_1__a_fill");
    return;
  }
  const auto entries = read_fatbin(bytes);
  chunks_of(renumbered_for(bytes, {110, Architecture::Kind::specific}));
  for (const Form form : {Form::lto, Form::ptx, Form::cubin}) {
    const auto entry = best_entry(entries, form, {90, Architecture::Kind::specific});
    if (entry) read_fatbin(entry->as_fatbin());
    if (entry && is_cubin(entry->code)) read_cubin(entry->code);
  }
}

void feed_objects(const std::string& bytes) {
  for (const std::string_view fatbin : fatbins_in_objects(bytes)) {
    for (const FatbinEntry& entry : read_fatbin(fatbin)) unpacked_code(entry);
  }
}

/// The bytes are a command line, and also each options file that it names.
void feed_flags(const std::string& bytes) {
  int files = 0;
  const auto file = [&](const std::string&, size_t) { return ++files < 16 ? bytes : ""; };
  for (const List& words : {shell_words(bytes), environment_words(bytes)}) {
    const Options options = read_flags(words, file).options();
    sort_ptxas_flags(options.ptxas_flags);
    implied_ptxas_flags(options.nvcc_flags);
    unless_refused([&] { return Code::source("f", "a, b", {words}); });
  }
}

/// Each line is also a symbol for `init`.
void feed_source(const std::string& bytes) {
  without_integer_typedefs(bytes);
  surroundings_of({{bytes, bytes}}, "", true);
  with_standard_headers({.text = bytes});
  namespaces_with(bytes, "scan");
  template_parameter_names(bytes, "scan");
  std::vector<KernelInstance> instances;
  for (const std::string_view line : split(bytes, '\n')) {
    if (const auto instance = instance_of_symbol(line)) instances.push_back(*instance);
  }
  draft_of(instances);
}

void feed_ptx(const std::string& bytes) {
  const PtxModule module(bytes);
  Names roots = visible_names(module);
  for (const PtxItem& item : module.items()) {
    if (item.kind == PtxItem::Kind::kernel) roots.insert(item.name);
  }
  const Names kept = module.reach(roots);
  is_leaf(module, kept);
  for (const PtxItem& item : module.items()) register_budget(item);
  for (const PtxItem& item : module.items()) {
    if (item.kind == PtxItem::Kind::function) normal_code(module, item.name);
  }
  unless_refused([&] { chunks_of(bytes); });
  FootprintReader(module, nullptr, "").of(kept);
  for (const std::string_view name : kept) source_name(name);
  cut(module, {.kept = kept, .renamed = {{kept.empty() ? "none" : *kept.begin(), "other"}}});
}

void feed_listing(const std::string& bytes) {
  Listing listing = read_listing(
      bytes, [](std::string_view name) { return SourceFile{std::string(name), true}; });
  plain_chars_of(listing);
  for (const auto& [name, record] : listing.records) layout_of(record, listing.records);
  Names roots;
  for (const auto& [name, symbol] : listing.symbols) roots.insert(name);
  Definitions definitions;
  add_definitions(listing, roots, nullptr, definitions);
  const TypeComparison types{listing.records, definitions.records};
  for (const auto& [name, record] : definitions.records)
    static_cast<void>(types.agree(record, record));
  find_architecture_tests({{"source", bytes}});
}

}  // namespace

void feed(std::string_view target, const std::string& bytes) {
  static const std::map<std::string_view, std::function<void(const std::string&)>> targets = {
      {"manifest", feed_manifest},
      {"signature", feed_signature},
      {"package", feed_package},
      {"cache", feed_cache},
      {"ptx", feed_ptx},
      {"cubin", feed_cubin},
      {"listing", feed_listing},
      {"objects", feed_objects},
      {"flags", feed_flags},
      {"source", feed_source},
      {"tuning", feed_tuning},
      {"expression", feed_expression},
      {"recording", feed_recording},
      {"library", feed_library}};
  unless_refused([&] { targets.at(target)(bytes); });
}
