#include "pack/result_cache.hpp"

#include <utility>

#include "base/bytes.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

ResultCache::ResultCache(std::string folder, Key tools)
    : folder_(std::move(folder)), tools_(tools) {
  make_folders(folder_, false);
}

std::string ResultCache::get(KeyBuilder key, const std::function<std::string()>& make) {
  if (folder_.empty()) return make();
  const std::string name = key.add(tools_).key().name();
  const std::string path = concat(folder_, '/', name);
  {
    const std::scoped_lock lock(mutex_);
    used_.insert(name);
  }
  const std::string kept = file_status(path) ? read_file(path) : "";
  std::string result = kept.substr(std::min(kept.size(), sizeof(std::uint64_t)));
  if (kept.starts_with(bytes_of(checksum(result)))) return result;
  result = make();
  write_file(path, concat(bytes_of(checksum(result)), result));
  return result;
}

void ResultCache::prune() const {
  if (folder_.empty()) return;
  for (const std::string& name : folder_entries(folder_)) {
    if (!used_.contains(name)) remove_file(concat(folder_, '/', name));
  }
}

}  // namespace kernpack::compiler
