// Records the type of a parameter, with the layout of each struct that it holds.
#pragma once

#include "facts/device_type.hpp"
#include "step/section.hpp"

namespace kernpack::compiler {

class TypeRecorder {
 public:
  TypeRecorder(const Records& records, SectionBuilder& section)
      : records_(records), section_(section) {}

  /// The parameter's size is set. A struct has no layout unless that comes to the same size.
  void describe(const DeviceType& type, detail::format::ParameterT& parameter);

 private:
  void describe_record(const std::string& name, detail::format::ParameterT& parameter);
  void add_members(const Record& record, std::uint64_t start, detail::format::LayoutT& into);
  [[nodiscard]] std::string own_name(const Field& field) const;

  const Records& records_;
  SectionBuilder& section_;
};

}  // namespace kernpack::compiler
