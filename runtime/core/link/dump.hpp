// The folder in which KERNPACK_DUMP keeps one link's files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "link/back_ends.hpp"
#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// Does nothing without a parent folder. A file that cannot be written is only a warning.
class Dump {
 public:
  Dump() = default;
  Dump(const std::string& parent, const PackageFile& file, const Recipe& recipe,
       const Attempt& attempt);

  [[nodiscard]] bool is_on() const { return !folder_.empty(); }
  void add_inputs(const std::vector<LinkInput>& inputs);
  void write(std::string_view name, std::string_view bytes) const;

 private:
  std::string folder_;
  size_t inputs_ = 0;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
