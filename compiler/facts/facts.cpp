#include "facts/facts.hpp"

#include "manifest/json.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueType, kind, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prototype, result, parameters)

}  // namespace kernpack::inline KERNPACK_ABI::detail

namespace kernpack::compiler {

using namespace detail;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceType, kind, size, name, parts, constant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, type, value, alignment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, kind, fields, alignment, packing, own)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Meaning, defined, weak, replaceable, reached, own, digest, type,
                                   records)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Definitions, symbols, records, wordings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallShape, has_result, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeAddresses, taken, given, called)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariableUse, read, written, escapes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariableFacts, name, use, listed, has_initial_value, internal,
                                   in_shared_memory)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Footprint, needs, variables, code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariantFacts, needs, provides, types, foreign_calls, footprint,
                                   exports, kernel_types, slot_symbols, shared_memory, code, opaque,
                                   forwarded, roots, root_wordings, launch_directives, globals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnitFacts, variants, definitions, architecture_tests,
                                   native_flags)

std::string encode_facts(const UnitFacts& facts) { return encode(facts); }

UnitFacts decode_facts(std::string_view bytes) { return decode(bytes); }

std::uint64_t footprint_digest(const VariantFacts& facts) {
  return digest_of(Json::array({facts.footprint, facts.exports}));
}

}  // namespace kernpack::compiler
