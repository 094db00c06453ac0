// Takes entries out of an index in place. Writing the index anew would lose the fields that this
// release does not know.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "package/package_file.hpp"

namespace kernpack::compiler {

class IndexEditor {
 public:
  /// For each offset in the data that is kept, its new one.
  using Moves = std::map<std::uint64_t, std::uint64_t>;

  explicit IndexEditor(const detail::PackageFile& file);

  void keep_grids(const std::function<bool(std::uint32_t part, Architecture)>& keeps);
  void keep_sections(const std::function<bool(std::uint32_t unit, const detail::Section&)>& keeps,
                     const Moves& moves);
  void keep_prelinks(const std::function<bool(const detail::Prelink&)>& keeps, const Moves& moves);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  /// The copy of something in the file's own index, which is only ever read.
  template <class T>
  T* copy_of(const T* original);
  template <class T>
  void keep(const flatbuffers::Vector<T>* list, const std::function<bool(std::uint32_t)>& keeps);

  const detail::format::Index& index_;
  const char* original_;
  std::string bytes_;
};

}  // namespace kernpack::compiler
