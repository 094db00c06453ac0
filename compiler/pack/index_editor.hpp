// Takes entries out of an index in place. Writing the index anew would lose the fields that this
// release does not know.
#pragma once

#include <functional>
#include <string>

#include "package/package_file.hpp"

namespace kernpack::compiler {

class IndexEditor {
 public:
  explicit IndexEditor(const detail::PackageFile& file);

  void keep_grids(const std::function<bool(std::uint32_t part, Architecture)>& keeps);
  void keep_sections(const std::function<bool(std::uint32_t unit, const detail::Section&)>& keeps);
  void keep_prelinks(const std::function<bool(const detail::Prelink&)>& keeps);

  /// The copy of something in the file's own index, which is only ever read. It may be changed
  /// until entries are taken out. A field that is zero is not stored, and cannot be set.
  template <class T>
  T* copy_of(const T* original) {
    return reinterpret_cast<T*>(bytes_.data() +
                                (reinterpret_cast<const char*>(original) - original_));
  }

  [[nodiscard]] std::string& bytes() { return bytes_; }

 private:
  template <class T>
  void keep(const flatbuffers::Vector<T>* list, const std::function<bool(std::uint32_t)>& keeps);

  const detail::format::Index& index_;
  const char* original_;
  std::string bytes_;
};

}  // namespace kernpack::compiler
