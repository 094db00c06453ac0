// The table behind typed look-ups: readers take no lock and write nothing.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>
#include <span>
#include <vector>

#include <kernpack/typed.hpp>

#include "base/background.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// Maps a kernel and its words to an instance. Entries are never removed.
class WordTable {
 public:
  WordTable() { current_.store(&generations_.emplace_back(64)); }

  /// Null if there is none.
  [[nodiscard]] Instance* find(std::uint32_t kernel, std::span<const Word> words) const {
    const Slots& slots = *current_.load(std::memory_order_acquire);
    for (size_t at = hash(kernel, words);; ++at) {
      const Entry* const entry = slots[at & (slots.size() - 1)].load(std::memory_order_acquire);
      if (entry == nullptr) return nullptr;
      if (entry->kernel == kernel && same(entry->words, words)) return entry->instance;
    }
  }

  void insert(std::uint32_t kernel, std::span<const Word> words, Instance* instance) {
    const std::scoped_lock lock(mutex_);
    if (find(kernel, words) != nullptr) return;
    entries_.push_back({kernel, {words.begin(), words.end()}, instance});
    if (entries_.size() * 4 <= generations_.back().size()) {
      place(generations_.back(), entries_.back());
      return;
    }
    // Readers may still be in the old slots, so those stay.
    Slots& larger = generations_.emplace_back(generations_.back().size() * 2);
    for (const Entry& entry : entries_) place(larger, entry);
    current_.store(&larger, std::memory_order_release);
  }

 private:
  struct Entry {
    std::uint32_t kernel;
    std::vector<Word> words;
    Instance* instance;
  };
  using Slots = std::vector<std::atomic<const Entry*>>;

  static size_t hash(std::uint32_t kernel, std::span<const Word> words) {
    std::uint64_t sum = kernel;
    for (const Word word : words) sum = (sum << 9U | sum >> 55U) + static_cast<std::uint64_t>(word);
    return ((sum ^ sum >> 32U) * 0x9e3779b97f4a7c15U) >> 32U;
  }

  /// Faster than a call of memcmp for a handful of words.
  static bool same(std::span<const Word> a, std::span<const Word> b) {
    if (a.size() != b.size()) return false;
    for (size_t i = 0; i < a.size(); ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

  static void place(Slots& slots, const Entry& entry) {
    size_t at = hash(entry.kernel, entry.words);
    while (slots[at & (slots.size() - 1)].load(std::memory_order_relaxed) != nullptr) ++at;
    slots[at & (slots.size() - 1)].store(&entry, std::memory_order_release);
  }

  Mutex mutex_;
  std::list<Entry> entries_;
  std::list<Slots> generations_;
  std::atomic<const Slots*> current_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
