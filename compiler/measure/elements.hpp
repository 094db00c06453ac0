// The numbers in arrays: their bits, the inputs that are made up, and how far results may differ.
#pragma once

#include "call/numbers.hpp"

namespace kernpack::compiler {

/// The plain numbers that a pointer's elements are made of, as floats for a float4 or a complex
/// number. Nothing if its type does not tell.
std::optional<detail::NumberType> numbers_in(const detail::format::Parameter& pointer);

/// Every type that an array can be filled with.
std::vector<detail::NumberType> plain_number_types();

bool is_floating(detail::NumberType type);
double value_of_bits(std::uint64_t bits, detail::NumberType type);
/// For a floating-point type of 16 bits or more.
std::uint64_t bits_near(double value, detail::NumberType type);

/// What a different order of the same operations may change, relative to a result's size.
double usual_tolerance(detail::NumberType type);

/// The same for a seed on every machine. Floating-point numbers have either sign and a magnitude
/// from 1/8 to 1, and integers run from 0 to just below the limit.
std::string made_up_numbers(detail::NumberType type, size_t count, std::int64_t integer_limit,
                            std::uint64_t seed);

}  // namespace kernpack::compiler
