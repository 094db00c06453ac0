#include "plan/unit.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "plan/archive.hpp"

namespace kernpack::compiler {

using namespace detail;

void transfer(Archive& archive, Math& value) {
  archive(value.ftz, value.prec_div, value.prec_sqrt, value.fma);
}

void transfer(Archive& archive, Options& value) {
  archive(value.math, value.debug, value.lineinfo, value.opt, value.max_registers, value.standard,
          value.defines, value.include_dirs, value.nvcc_flags, value.ptxas_flags);
}

void transfer(Archive& archive, EntrySpec& value) {
  archive(value.kernel, value.code, value.is_body, value.launch_bounds, value.signature);
}

void transfer(Archive& archive, VariantSpec& value) {
  archive(value.label, value.entries, value.function, value.impl, value.signature, value.globals,
          value.uses, value.links);
}

/// A step is told its architecture, so a change to the others rebuilds nothing.
void transfer(Archive& archive, UnitSpec& value) {
  archive(value.name, value.kind, value.title, value.shared_sources, value.sources, value.foreign,
          value.open, value.beside_callers, value.options, value.slot_math, value.flavor,
          value.forms, value.variants);
}

namespace {

std::string encode(UnitSpec unit, bool locations) {
  Archive archive(locations);
  archive(unit);
  return archive.bytes();
}

}  // namespace

bool UnitSpec::is_linked_with_others() const {
  return kind != UnitKind::kernel || std::ranges::any_of(variants, [](const VariantSpec& each) {
           return !each.uses.empty() || !each.links.empty();
         });
}

std::string encode_unit(const UnitSpec& unit) { return encode(unit, true); }

UnitSpec decode_unit(const std::string& bytes) {
  UnitSpec unit;
  Archive archive(bytes);
  archive(unit);
  return unit;
}

std::string unit_digest(const UnitSpec& unit) { return hexadecimal(checksum(encode(unit, false))); }

}  // namespace kernpack::compiler
