// Where each value of a call or launch goes, and what is checked. It is worked out once for each
// combination of given parameters and dtypes.
#pragma once

#include "call/call_plan.hpp"
#include "elements.hpp"
#include "given.hpp"
#include "scalars.hpp"

namespace kernpack::python {

class Pattern {
 public:
  /// A size that a dimension of an array gives.
  struct Tie {
    Leaf size;
    std::uint32_t dimension = 0;
    bool is_stride = false;
    /// An earlier array has given it a value too.
    bool is_repeat = false;
  };

  struct Array {
    Leaf leaf;
    /// Its position among the given values. One that is allocated comes after those.
    size_t value = 0;
    detail::NumberType type;
    std::uint32_t alignment = 1, lanes = 1;
    bool is_written = false;
    /// Null if the manifest states no shape.
    const detail::ArrayPlan* plan = nullptr;
    std::vector<Tie> ties = {};
  };

  /// `plan` is null for a launch by name. `sizes` has the size of each parameter. Throws
  /// BadArgument if the marks do not fit the parameters.
  Pattern(const detail::EntryView& entry, std::span<const size_t> sizes,
          const detail::CallPlan* plan, std::span<const Mark> marks, const Paths& paths);

  /// The bytes of all arguments, and the address of each.
  class Arguments {
   public:
    /// Checks the values, and allocates the results that are not given.
    Arguments(const Pattern& pattern, Given& given);
    [[nodiscard]] detail::Addresses addresses() const { return addresses_.data(); }

   private:
    void take(const Array& array, const ArrayView& view);
    void check_shape(const Array& array, const ArrayView& view) const;
    [[nodiscard]] std::string describe(const detail::Formulas& sizes, std::uint32_t lanes) const;

    std::array<std::byte, 1024> room_;
    std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
    char* bytes_;
    std::pmr::vector<const void*> addresses_;
  };

  /// Those that are given, and then those that are allocated.
  std::vector<Array> arrays;
  size_t given_arrays = 0;
  /// Positions among the values.
  std::vector<size_t> results;

 private:
  [[nodiscard]] Leaf leaf_at(std::string path, const detail::Operand& operand) const;
  [[nodiscard]] Leaf leaf_for(std::uint32_t number, const Paths& paths) const;
  [[nodiscard]] Leaf leaf_named(std::string_view path) const;
  [[nodiscard]] const detail::ArrayPlan* plan_for(const Leaf& leaf) const;
  [[nodiscard]] bool is_set(const Leaf& leaf) const;
  void set(const Leaf& leaf);
  void add_given(const Mark& mark, size_t position, const Leaf& leaf);
  void add_array(const Leaf& leaf, size_t value, detail::NumberType type);
  void add_ties(Array& array, bool strides, std::vector<std::uint32_t>& tied);
  void add_defaults();
  void add_results(size_t given_count);
  void require_set(const Leaf& leaf) const;
  void require_sizes(const Array& array) const;

  detail::EntryView entry_;
  const detail::CallPlan* plan_;
  size_t parameter_count_;
  /// Where each argument begins, and how long it is.
  std::vector<std::uint32_t> starts_, sizes_;
  /// With the defaults.
  std::vector<char> initial_;
  /// For each byte, whether something gives it a value.
  std::vector<bool> set_;
  std::vector<std::pair<size_t, Leaf>> scalars_;
};

}  // namespace kernpack::python
