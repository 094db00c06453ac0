#include "step/chunks.hpp"

#include <map>

#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "facts/cubin_sections.hpp"
#include "manifest/diagnostics.hpp"
#include "package/package_file.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Kind = Chunk::Kind;

/// Less than this is left to the compressor, which finds it in the same group.
constexpr size_t least_data_bytes = 4096;
constexpr size_t most_scrap_bytes = 128;

/// The size of each large variable, by its offset.
using Data = std::map<size_t, size_t>;

/// nvcc writes a variable on one line, however long.
Data data_in_ptx(std::string_view ptx) {
  Data data;
  for (size_t start = 0; start < ptx.size();) {
    const size_t end = std::min(ptx.find('\n', start), ptx.size());
    const size_t value = end - start < least_data_bytes ? end : ptx.find("= {", start);
    if (value < end) data[value] = end - value;
    start = end + 1;
  }
  return data;
}

Data data_in_cubin(std::string_view cubin) {
  Data data;
  for (const auto& [name, bytes] : cubin_sections(cubin)) {
    if ((name == ".nv.global.init" || name == ".nv.constant3") && bytes.size() >= least_data_bytes)
      data[bytes.begin() - cubin.begin()] = bytes.size();
  }
  return data;
}

/// The device runtime has an entry for each device, and each architecture takes some of them.
std::vector<Chunk> chunks_of_fatbin(std::string_view fatbin) {
  const std::vector<FatbinEntry> entries = read_fatbin(fatbin);
  if (entries.size() < 2) return {{Kind::other, std::string(fatbin)}};
  std::vector<Chunk> chunks;
  const char* taken = fatbin.begin();
  for (const FatbinEntry& entry : entries) {
    chunks.push_back({chunks.empty() ? Kind::scrap : Kind::other, {taken, entry.whole.begin()}});
    taken = entry.whole.begin();
  }
  chunks.push_back({Kind::other, {taken, fatbin.end()}});
  return chunks;
}

}  // namespace

std::vector<Chunk> chunks_of(std::string_view image) {
  if (image.size() > most_unpacked_bytes) {
    throw Failure(concat("kernpack: error: a kernel's code and initial values take ",
                         image.size() >> 20U, " MiB, and a package holds at most ",
                         most_unpacked_bytes >> 20U,
                         " MiB for one. Fill its large variables at run time.\n"));
  }
  if (is_fatbin(image)) return chunks_of_fatbin(image);
  const Kind code = is_cubin(image) ? Kind::machine_code : Kind::ptx;
  std::vector<Chunk> chunks;
  size_t taken = 0;
  const auto take_up_to = [&](size_t end, Kind kind) {
    end = std::min(end, image.size());
    if (end <= taken) return;
    chunks.push_back({end - taken <= most_scrap_bytes ? Kind::scrap : kind,
                      std::string(image.substr(taken, end - taken))});
    taken = end;
  };
  // The PTX for several architectures often differs in its first lines alone.
  const size_t heading = code == Kind::ptx ? image.find(".address_size") : 0;
  if (heading <= most_scrap_bytes) take_up_to(heading, code);
  for (const auto& [offset, size] : code == Kind::ptx ? data_in_ptx(image) : data_in_cubin(image)) {
    take_up_to(offset, code);
    take_up_to(offset + size, Kind::data);
  }
  take_up_to(image.size(), code);
  return chunks;
}

}  // namespace kernpack::compiler
