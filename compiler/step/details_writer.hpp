// Writes a section's Details table, with whatever its variants have in common only once.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "manifest/expression.hpp"
#include "package/model.hpp"

namespace kernpack::compiler {

std::string write_details(const detail::format::DetailsT& details);

detail::format::ExpressionT table_of(const Expression& expression);

/// Adds a table to a list of the generated objects.
template <class T>
T& add_table(std::vector<std::unique_ptr<T>>& list) {
  return *list.emplace_back(std::make_unique<T>());
}

inline detail::format::Target target_of(Architecture architecture) {
  return {static_cast<std::uint16_t>(architecture.number),
          static_cast<std::uint16_t>(architecture.kind)};
}

/// The bytes of a buffer that has the table at its root.
template <class Object>
std::string serialise(const Object& object) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Object::TableType::Pack(builder, &object));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace kernpack::compiler
