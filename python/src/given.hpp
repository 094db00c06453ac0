// The values of one call or launch, before a kernel's types are known.
#pragma once

#include <array>
#include <memory_resource>
#include <span>
#include <unordered_map>
#include <vector>

#include "arrays.hpp"

namespace kernpack::python {

/// Numbers the parameters, and the members that callers have named so far.
class Paths {
 public:
  std::uint32_t number_of(const std::string& path);
  /// Gives it a number of its own, even if its name is empty or taken.
  void add(std::string path) {
    numbers_.emplace(path, names_.size());
    names_.push_back(std::move(path));
  }
  const std::string& operator[](std::uint32_t number) const { return names_[number]; }
  [[nodiscard]] size_t size() const { return names_.size(); }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
};

/// A sequence fills a struct in order, so `size[1]` becomes `size.y`.
std::string with_members_named(const detail::EntryView& entry, std::string path);

/// What a value is, as far as that settles where it goes and how it is checked.
struct Mark {
  enum class Kind : std::uint16_t { none, other, array };

  std::uint32_t path = 0;
  Kind kind = Kind::none;
  detail::NumberType type = {};

  bool operator==(const Mark&) const = default;
};

class Given {
 public:
  struct Value {
    nb::handle object;
    const Producer* producer = nullptr;
    std::optional<ArrayView> array = {};
  };

  /// Takes a value for each of the first paths. `...` is no value, and a struct gives one for each
  /// of its members. `stream` may be None.
  Given(std::span<PyObject* const> objects, nb::handle stream, Paths& paths);

  /// Allocates an array beside the first one, and adds it to `values`.
  const Value& allocate(std::span<const std::int64_t> shape, detail::NumberType type,
                        const std::string& path);

 private:
  /// Calls have few arguments, so this usually spares the heap.
  std::array<std::byte, 4096> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};

 public:
  /// One for each of the first values.
  std::pmr::vector<Mark> marks{&memory_};
  std::pmr::vector<Value> values{&memory_};
  /// That of the arrays, or -1 if there are none.
  int device = -1;
  Stream stream = nullptr;

 private:
  void add(std::uint32_t path, nb::handle object);
  void view(size_t position, const std::optional<Stream>& ordered_before);
  void view_all(nb::handle chosen_stream);

  Paths& paths_;
  /// The array whose framework gives the stream and the results.
  std::optional<size_t> leader_;
  /// The results, and the members of structs.
  std::vector<nb::object> kept_;
};

}  // namespace kernpack::python
