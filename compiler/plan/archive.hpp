// Passes plain values between the compiler's own steps. Nothing written here outlives a build.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/bytes.hpp"
#include "manifest/diagnostics.hpp"

namespace kernpack::compiler {

/// Writes or reads values. A struct takes part by having `transfer(Archive&, T&)` list its fields.
class Archive {
 public:
  /// An archive that writes. Without `locations`, lines and columns are left out.
  explicit Archive(bool locations = true) : locations_(locations) {}
  /// An archive that reads.
  explicit Archive(std::string bytes) : bytes_(std::move(bytes)), reading_(true) {}

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (field(fields), ...);
  }

 private:
  template <class T>
  void field(T& value) {
    if constexpr (!std::is_scalar_v<T>) {
      transfer(*this, value);
    } else if (reading_) {
      value = detail::read_at<T>(bytes_, std::exchange(position_, position_ + sizeof(T)));
    } else {
      bytes_ += detail::bytes_of(value);
    }
  }

  size_t count(size_t size) {
    field(size);
    return size;
  }

  void field(std::string& text) {
    const size_t size = count(text.size());
    if (reading_) text = detail::bytes_at(bytes_, std::exchange(position_, position_ + size), size);
    if (!reading_) bytes_ += text;
  }

  void field(Text& text) {
    field(text.value);
    if (locations_) (*this)(text.at.line, text.at.column);
  }

  template <class T>
  void field(std::optional<T>& value) {
    if (count(value.has_value()) == 0) return;
    if (!value) value.emplace();
    field(*value);
  }

  template <class T>
  void field(std::vector<T>& items) {
    items.resize(count(items.size()));
    for (T& item : items) field(item);
  }

  template <class T>
  void field(std::set<T>& set) {
    std::vector<T> items(set.begin(), set.end());
    field(items);
    if (reading_) set = {items.begin(), items.end()};
  }

  template <class Key, class Value, class Order>
  void field(std::map<Key, Value, Order>& map) {
    std::vector<std::pair<Key, Value>> items(map.begin(), map.end());
    items.resize(count(items.size()));
    for (auto& [key, value] : items) (*this)(key, value);
    if (reading_) map = {items.begin(), items.end()};
  }

  std::string bytes_;
  size_t position_ = 0;
  bool reading_ = false;
  bool locations_ = true;
};

}  // namespace kernpack::compiler
