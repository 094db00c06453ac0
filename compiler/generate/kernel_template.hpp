// How a kernel's axes appear in its header: as template parameters, or as fields of a struct.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "generate/names.hpp"

namespace kernpack::compiler {

class KernelTemplate {
 public:
  /// A template parameter of a launcher.
  struct Parameter {
    std::string name;
    std::uint32_t axis = 0;
    /// "class", or the type of a value.
    std::string kind;
    /// The argument that each value of the axis stands for.
    std::vector<std::string> arguments;
    std::vector<std::string> texts;
    /// The signature joins it to other text, as in `uint${bits}_t`, so it cannot be substituted.
    bool pasted = false;
  };

  KernelTemplate(const detail::format::Index& index, std::uint32_t position);

  const detail::format::Index& index;
  const std::uint32_t position;
  const detail::format::Kernel& kernel;
  const std::string name;
  const HeaderScope scope;
  /// As "search::scan".
  const std::string title;
  const std::string axes_type;

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  /// The signature for given rows needs no other: no parameter is pasted or is a pointer type.
  [[nodiscard]] bool has_plain_signature() const;
  /// The struct of the axes that are chosen at run time. Those of `chosen` need no value.
  [[nodiscard]] std::string axes_struct(const detail::AxisSet& chosen = {}) const;
  /// That struct as a parameter's type.
  [[nodiscard]] std::string axes_argument() const;
  /// Whether it may be left out.
  [[nodiscard]] bool needs_no_axes(const detail::AxisSet& chosen = {}) const;
  /// The statement that turns the struct `axes_` into the array `words_`.
  [[nodiscard]] std::string words() const;
  /// A parameter named as its axis would clash with that axis's field.
  [[nodiscard]] std::string spelled(const Parameter& parameter) const;
  [[nodiscard]] std::string head() const;
  [[nodiscard]] std::string arguments() const;
  [[nodiscard]] std::string traits_name() const;
  /// The signature for given rows of the axes that have pasted parameters.
  [[nodiscard]] std::string signature_for(const std::map<std::uint32_t, std::uint32_t>& rows) const;
  [[nodiscard]] std::string traits() const;

 private:
  [[nodiscard]] const detail::format::Axis& axis_at(std::uint32_t axis) const;
  /// Nothing if the signature does not mention the name.
  [[nodiscard]] std::optional<bool> is_pasted(std::string_view name) const;
  void add_parameters(std::uint32_t number);
  [[nodiscard]] bool is_templated(std::uint32_t axis) const;
  /// Whether two rows have the same template arguments, and need a label to tell them apart.
  [[nodiscard]] bool is_ambiguous(std::uint32_t axis) const;
  [[nodiscard]] bool has_label_field() const;
  [[nodiscard]] std::string fits(std::uint32_t axis, std::uint32_t row) const;
  [[nodiscard]] const detail::format::Setting* default_of(std::uint32_t axis) const;
  [[nodiscard]] std::string signature() const;
  [[nodiscard]] std::string rows_name(std::uint32_t axis) const;
  [[nodiscard]] std::string message_name(std::uint32_t axis) const;
  [[nodiscard]] std::string rows_check(std::uint32_t number) const;
  [[nodiscard]] std::string field(std::uint32_t number, bool is_chosen) const;
  [[nodiscard]] std::string word(std::uint32_t number) const;

  std::vector<Segment> segments_;
  std::vector<Parameter> parameters_;
};

}  // namespace kernpack::compiler
