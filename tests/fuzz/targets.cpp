#include "targets.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/bytes.hpp"
#include "build/variable_use.hpp"
#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "code/ptx_slice.hpp"
#include "generate/header.hpp"
#include "generate/unit_source.hpp"
#include "link/disk_cache.hpp"
#include "link/final_link.hpp"
#include "manifest/signature.hpp"
#include "pack/index.hpp"
#include "pack/package_writer.hpp"
#include "pack/strip.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::compiler;

void feed_manifest(const std::string& bytes) {
  Diagnostics diagnostics("m.yaml", bytes);
  const Plan plan = make_plan(diagnostics, {.toolkit = {13, 0}});
  const std::string index = serialise(make_index(plan));
  generate_header(*flatbuffers::GetRoot<format::Index>(index.data()));
  for (const UnitSpec& unit : plan.units)
    generate_unit(decode_unit(encode_unit(unit)), 0, unit.variants.size(), {}, {});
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
  for (const format::Unit* unit : *file.index().units()) {
    for (const format::Section* section : *unit->sections()) {
      const format::Blob& blob = section->details();
      const std::uint64_t sum =
          checksum(bytes_at(data, section->offset() + blob.offset(), blob.size()));
      std::memcpy(reinterpret_cast<char*>(const_cast<format::Blob*>(&blob)) + 2 * sizeof sum, &sum,
                  sizeof sum);
    }
  }
  seal_index();
}

void feed_package(std::string bytes) {
  reseal(bytes);
  const PackageFile file(bytes, "fuzz");
  const format::Index& index = file.index();
  for (std::uint32_t kernel = 0; kernel < index.kernels()->size(); ++kernel) {
    const Request request{kernel, Assignment(index.axes()->size(), 0)};
    check_request(index, request);
    for (const Architecture architecture : architectures_of(index, kernel)) {
      const Recipe recipe =
          make_recipe(file, request, architecture, complete(index, request, architecture));
      named_values(index, kernel, recipe.values);
      select_routes(offer_of(file, recipe, {9, 0}), {.device = {9, 0}});
    }
  }
  generate_header(index);
  std::vector<std::string> orphans;
  strip_package(file, {{9, 0}}, orphans);
}

void feed_cache(const std::string& bytes) {
  const std::string folder =
      std::filesystem::temp_directory_path() / concat("kernpack-fuzz-", getpid());
  const DiskCache cache(folder, 1U << 20U, false);
  cache.store({1, 2}, 3, "code");
  write_file(concat(folder, '/', folder_entries(folder).at(0)), bytes, true);
  if (cache.find({1, 2}, 3).value_or("code") != "code") std::abort();
  std::filesystem::remove_all(folder);
}

void feed_ptx(const std::string& bytes) {
  const PtxModule module(bytes);
  const Names kept = module.reach(visible_names(module));
  is_leaf(module, kept);
  variable_uses(module, kept);
  for (const std::string_view name : kept) source_name(name);
  cut(module,
      {.kept = kept, .rename_from = kept.empty() ? "" : *kept.begin(), .rename_to = "other"});
}

}  // namespace

void feed(std::string_view target, const std::string& bytes) {
  try {
    if (target == "manifest") feed_manifest(bytes);
    if (target == "signature") parse_signature(bytes);
    if (target == "signature") segments_of(bytes);
    if (target == "package") feed_package(bytes);
    if (target == "cache") feed_cache(bytes);
    if (target == "ptx") feed_ptx(bytes);
    if (target == "cubin" && is_cubin(bytes)) read_cubin(bytes);
    if (target == "cubin") read_fatbin(bytes);
  } catch (const Error&) {    // NOLINT(bugprone-empty-catch): a refusal is a right answer
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
  }
}
