// A specialization's positions come from a file, and lead into arrays on the stack.
#include "call/specializations.hpp"

#include <gtest/gtest.h>

#include <kernpack/error.hpp>

namespace {

using namespace kernpack;
using namespace kernpack::detail;

/// For an entry of one parameter.
bool is_taken(size_t values, const std::vector<format::TensorMap>& maps,
              const std::vector<format::Argument>& arguments) {
  format::EntryT entry;
  entry.symbol = "k";
  entry.parameters.push_back(std::make_unique<format::ParameterT>());
  auto& own = *entry.specializations.emplace_back(std::make_unique<format::SpecializationT>());
  own.tensor_maps = maps;
  own.arguments = arguments;
  while (own.values.size() < values) {
    auto& value = *own.values.emplace_back(std::make_unique<format::ExpressionT>());
    value.text = "0";
    value.steps.emplace_back(0, format::Operation::number);
  }
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(format::Entry::Pack(builder, &entry));
  try {
    const EntryView view{nullptr, flatbuffers::GetRoot<format::Entry>(builder.GetBufferPointer())};
    return specializations_of({view, {}, {}}).size() == 1;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::bad_package);
    return false;
  }
}

TEST(Specializations, EachPositionMustLieWithinItsList) {
  using format::Source;
  const format::TensorMap map(0, 2, 0, 0, 0);
  for (const auto& [source, count] : {std::pair(Source::parameter, 1),
                                      {Source::value, 8},
                                      {Source::tensor_map, 1},
                                      {Source::scratch, 1}}) {
    EXPECT_TRUE(is_taken(8, {map}, {format::Argument(count - 1, source)}));
    EXPECT_FALSE(is_taken(8, {map}, {format::Argument(count, source)}));
  }
  EXPECT_FALSE(is_taken(7, {map}, {}));
  EXPECT_FALSE(is_taken(8, {{1, 2, 0, 0, 0}}, {}));
  EXPECT_FALSE(is_taken(100, {{0, highest_rank + 1, 0, 0, 0}}, {}));
}

TEST(Specializations, NoListMayOutgrowALaunchsRoom) {
  const format::TensorMap map(0, 1, 0, 0, 0);
  const format::Argument first(0, format::Source::parameter);
  EXPECT_TRUE(is_taken(most_values, {most_tensor_maps, map}, {most_arguments, first}));
  EXPECT_FALSE(is_taken(most_values + 1, {}, {}));
  EXPECT_FALSE(is_taken(5, {most_tensor_maps + 1, map}, {}));
  EXPECT_FALSE(is_taken(0, {}, {most_arguments + 1, first}));
}

}  // namespace
