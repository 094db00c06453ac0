#include "facts/facts.hpp"

#include "base/hash.hpp"
#include "plan/archive.hpp"

namespace kernpack::compiler {

using namespace detail;

void transfer(Archive& archive, DeviceType& value) {
  archive(value.kind, value.size, value.name, value.parts, value.constant);
}

void transfer(Archive& archive, Field& value) {
  archive(value.name, value.type, value.value, value.alignment);
}

void transfer(Archive& archive, Record& value) {
  archive(value.kind, value.fields, value.alignment, value.packing, value.own);
}

void transfer(Archive& archive, Meaning& value) {
  archive(value.defined, value.weak, value.replaceable, value.reached, value.own, value.digest,
          value.type, value.records);
}

void transfer(Archive& archive, CallShape& value) { archive(value.has_result, value.parameters); }

void transfer(Archive& archive, VariableFacts& value) {
  archive(value.name, value.use.read, value.use.written, value.use.escapes, value.listed,
          value.has_initial_value, value.internal, value.in_shared_memory);
}

void transfer(Archive& archive, Footprint& value) {
  archive(value.needs, value.variables, value.code.taken, value.code.given, value.code.called);
}

void transfer(Archive& archive, VariantFacts& value) {
  archive(value.needs, value.provides, value.types, value.foreign_calls, value.footprint,
          value.exports, value.kernel_types, value.slot_symbol, value.shared_memory, value.opaque);
}

void transfer(Archive& archive, UnitFacts& value) {
  archive(value.variants, value.definitions.symbols, value.definitions.records,
          value.architecture_tests);
}

std::uint64_t footprint_digest(VariantFacts facts) {
  Archive archive;
  archive(facts.footprint, facts.exports);
  return checksum(archive.bytes());
}

}  // namespace kernpack::compiler
