#include "pack/groups.hpp"

#include <algorithm>
#include <tuple>

#include "package/package_file.hpp"
#include "tools/compression.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr int code_level = 17;
/// Tables have little to find, and searching them for long takes longer than compiling them.
constexpr int data_level = 3;

/// A first use unpacks a whole group, at about a megabyte in a millisecond. Machine code loads in
/// half of that, and PTX takes a hundred times as long to assemble.
size_t group_limit(const Chunk& next) {
  constexpr size_t kilobyte = 1024;
  // Large kernels take longer to load anyway, and would otherwise have no sibling beside them.
  if (next.kind == Chunk::Kind::machine_code)
    return std::clamp(8 * next.bytes.size(), 512 * kilobyte, 4096 * kilobyte);
  return (next.kind == Chunk::Kind::ptx ? 4096 : 64) * kilobyte;
}

/// Chunks for which this differs are never in one group. The machine code of two generations has
/// too little in common to be worth unpacking.
std::pair<Chunk::Kind, int> stream_of(const PlacedChunk& each) {
  const Chunk::Kind kind = each.chunk.kind;
  return {kind, kind == Chunk::Kind::machine_code ? each.architecture.capability().major : 0};
}

/// One variant's code for two architectures, which is often all but the same.
bool are_twins(const PlacedChunk& a, const PlacedChunk& b) {
  return a.unit == b.unit && a.position == b.position && a.architecture != b.architecture;
}

}  // namespace

std::vector<std::vector<std::uint32_t>> group_chunks(const std::vector<PlacedChunk>& chunks,
                                                     std::vector<std::uint32_t> wanted) {
  std::ranges::sort(wanted, {}, [&](std::uint32_t number) {
    const PlacedChunk& each = chunks[number];
    return std::tuple(stream_of(each), each.unit, each.position, number);
  });
  std::vector<std::vector<std::uint32_t>> groups;
  const PlacedChunk* last = nullptr;
  size_t size = 0;
  for (const std::uint32_t number : wanted) {
    const PlacedChunk& next = chunks[number];
    const size_t limit = group_limit(next.chunk);
    // Where groups end with units, a change to one unit leaves the groups of the others alone.
    const bool full = last == nullptr || stream_of(*last) != stream_of(next) ||
                      (size + next.chunk.bytes.size() > limit && !are_twins(*last, next)) ||
                      (last->unit != next.unit && size > limit / 2) ||
                      size + next.chunk.bytes.size() > most_unpacked_bytes;
    if (full) {
      groups.emplace_back();
      size = 0;
    }
    groups.back().push_back(number);
    size += next.chunk.bytes.size();
    last = &next;
  }
  return groups;
}

std::string stored_group(std::string bytes, bool is_data, ResultCache& cache) {
  const int level = is_data ? data_level : code_level;
  std::string frame = cache.get(KeyBuilder().add("group").add(key_of(bytes)).add(level),
                                [&] { return compress(bytes, level); });
  return frame.size() < bytes.size() ? std::move(frame) : std::move(bytes);
}

format::Group append_group(std::string& data, std::string_view stored, size_t size) {
  const format::Group group(data.size(), checksum(stored), stored.size(),
                            stored.size() < size ? size : 0);
  data += stored;
  return group;
}

}  // namespace kernpack::compiler
