// What a package records of a kernel's parameters.
#pragma once

#include "facts/listing.hpp"
#include "package/tables.hpp"
#include "plan/unit.hpp"

namespace kernpack::compiler {

/// `type` is the kernel's, if that is known. The names are those in the entry's signature, else
/// those in the source, of which `listing` tells unless it is null.
void add_parameters(const detail::PtxItem& kernel, const DeviceType& type, const EntrySpec& entry,
                    const Listing* listing, detail::format::EntryT& into);

}  // namespace kernpack::compiler
