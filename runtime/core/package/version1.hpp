// Reads what only format version 1 has. Given a later version's table, each function gives nothing.
#pragma once

#include "code/source_files.hpp"
#include "package/model.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

struct Recipe;

namespace version1 {

std::vector<Section> sections_of(const format::Unit& unit);
std::uint32_t prelink_count(const format::Index& index);
Prelink prelink_at(const format::Index& index, std::uint32_t position);
std::uint32_t image_count(const format::Details& details);
Image image_at(const format::Details& details, std::uint32_t position);
std::optional<std::vector<std::uint32_t>> parameter_sizes_of(const format::Entry& entry);
std::optional<Prototype> prototype_of(const format::Declaration& declaration);
std::optional<SourceFiles> sources_of(const format::Declaration& declaration);

/// The positions of the prelinks of a recipe without callers' code.
std::vector<std::uint32_t> find_prelinks(const format::Index& index, const Recipe& recipe);

}  // namespace version1
}  // namespace kernpack::inline KERNPACK_ABI::detail
