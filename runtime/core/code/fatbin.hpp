// Reads the container of a fatbin. The code inside stays opaque.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kernpack/architecture.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// The views point into the fatbin.
struct FatbinEntry {
  Form form = Form::lto;
  Architecture architecture;
  /// The entry with its header.
  std::string_view whole;
  /// Its code. Empty if that is compressed.
  std::string_view code;

  /// The flags that its code was compiled with, if it has them.
  [[nodiscard]] std::string_view flags() const;
  /// A fatbin that holds this entry alone.
  [[nodiscard]] std::string as_fatbin() const;
};

/// By its first bytes alone.
bool is_fatbin(std::string_view bytes);

/// Throws unless every entry lies inside the bytes: nvJitLink reads past the size it is given.
std::vector<FatbinEntry> read_fatbin(std::string_view bytes);

/// The most specific entry of a form that code for `target` can be linked with. Some versions of
/// nvJitLink ignore the `a` and `f` suffixes when they pick.
std::optional<FatbinEntry> best_entry(const std::vector<FatbinEntry>& entries, Form form,
                                      Architecture target);

/// The assembler takes PTX for a chip's former number, but the linkers refuse its container. This
/// gives such entries the target's number.
std::string renumbered_for(std::string fatbin, Architecture target);

/// Whether `code` may be linked into something that is built for `target`.
bool fits(Architecture code, Form form, Architecture target);

}  // namespace kernpack::inline KERNPACK_ABI::detail
