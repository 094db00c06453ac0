#include "measure/setup.hpp"

namespace kernpack::compiler {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArraySetup, name, argument, offset, bytes, misalignment,
                                   element.kind, element.bits, is_written, is_returned, is_scratch,
                                   tolerance, integer_limit, data_file)

void to_json(Json& to, const Setup& from) {
  Json arguments = Json::array();
  for (const std::string& each : from.arguments) arguments.push_back(binary_json(each));
  to = Json::array({from.kernel, arguments, from.parameters, from.arrays, from.cold_l2});
}

void from_json(const Json& from, Setup& to) {
  to = {from.at(0), {}, from.at(2), from.at(3), from.at(4)};
  for (const Json& each : from.at(1)) to.arguments.push_back(bytes_in(each));
}

}  // namespace kernpack::compiler
