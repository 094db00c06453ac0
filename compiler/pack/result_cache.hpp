// Keeps the slow results of packing from one build to the next: links, and compressed groups.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "base/hash.hpp"

namespace kernpack::compiler {

/// Thread-safe.
class ResultCache {
 public:
  /// One that keeps nothing.
  ResultCache() = default;
  /// `tools` tells apart the programs and libraries that make the results.
  ResultCache(std::string folder, detail::Key tools);

  /// Calls `make` unless an earlier build has left its result. A failure is not kept.
  std::string get(detail::KeyBuilder key, const std::function<std::string()>& make);

  /// Removes the results that nobody has asked for.
  void prune() const;

 private:
  std::string folder_;
  detail::Key tools_;
  std::mutex mutex_;
  std::set<std::string> used_;
};

}  // namespace kernpack::compiler
