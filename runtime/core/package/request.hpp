// A request for a kernel, checked against a package's index.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kernpack/package.hpp>

#include "package/package_file.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct Request {
  std::uint32_t kernel = 0;
  Values given;
  /// Callers' code, by slot.
  std::map<std::string, std::shared_ptr<CodeState>, std::less<>> slots = {};
  std::optional<Form> form = {};
  /// It is a call's, so the axes of `choose` need no value.
  bool is_call = false;
  /// How many of the most specific architectures are passed over.
  std::uint32_t skipped = 0;
};

std::uint32_t find_kernel(const format::Index& index, std::string_view name);

/// The position in the package of one of a kernel's axes.
std::uint32_t find_axis(const format::Index& index, std::uint32_t kernel, std::string_view name);
/// The position of a value of an axis, in any of its spellings.
std::uint32_t find_value(const format::Axis& axis, std::string_view value);

/// Throws, listing what is valid, for an unknown axis or value.
Request parse_request(const format::Index& index, std::uint32_t kernel,
                      const std::vector<AxisValue>& values);

/// Throws unless the request names only open slots, and the kernel offers it for some architecture.
void check_request(const PackageFile& file, const Request& request);

/// The architectures that the kernel is built for, most specific first.
std::vector<Architecture> architectures_of(const format::Index& index, std::uint32_t kernel);

/// A request beside the rules of its kernel, ready for `resolve`.
struct RuledRequest {
  Rules rules;
  Query query;
};

RuledRequest with_rules(const PackageFile& file, const Request& request);

/// Why a resolution is not offered, and what would be valid.
std::string describe_refusal(const format::Index& index, std::uint32_t kernel, const Rules& rules,
                             const Resolution& resolution);

/// The kernel's axes that have a value, in order, as pairs of text.
std::vector<std::pair<std::string, std::string>> named_values(const format::Index& index,
                                                              std::uint32_t kernel,
                                                              const Values& values);

/// The same as "type=f32 block=128", which is how the command line takes them.
std::string describe_values(const format::Index& index, std::uint32_t kernel, const Values& values);
/// As "search.scan type=f32 block=128".
std::string title_of(const format::Index& index, std::uint32_t kernel, const Values& values);

/// As "kernel 'scan' of package 'search'".
std::string describe_kernel(const format::Index& index, std::uint32_t kernel);

std::vector<std::string> strings_of(
    const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* list);

}  // namespace kernpack::inline KERNPACK_ABI::detail
