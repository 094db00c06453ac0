// What a package records of a kernel's parameters and constants.
#pragma once

#include "facts/listing.hpp"
#include "package/tables.hpp"
#include "step/compiled.hpp"
#include "step/type_recorder.hpp"

namespace kernpack::compiler {

/// As the source has them. Some may be empty.
std::vector<std::string_view> parameter_names(const Listing& listing, std::string_view kernel);

void add_constants(const EntrySpec& spec, const Compiled& cpp, detail::format::EntryT& into);

/// `type` is the kernel's, if that is known. The names are those in the entry's signature, else
/// those in the source, of which `listing` tells unless it is null.
void add_parameters(const detail::PtxItem& kernel, const DeviceType& type, const EntrySpec& entry,
                    const Listing* listing, TypeRecorder& types, detail::format::EntryT& into);

}  // namespace kernpack::compiler
