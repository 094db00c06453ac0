// A unit holds many implementations of one slot, each under a name of its own. A forwarder is the
// small module that defines the slot's function as a call of one of them.
#pragma once

#include <string>

#include "facts/listing.hpp"

namespace kernpack::compiler {

/// C++ that includes nothing. It spells out the types that the listing has for `slot`, since LTO
/// inlines a call only if both sides have the same ones.
std::string forwarder_source(const Listing& listing, const std::string& slot,
                             const std::string& implementation);

}  // namespace kernpack::compiler
