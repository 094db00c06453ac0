// Cuts an image where its siblings are likely to have the same bytes, which are then stored once.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernpack::compiler {

struct Chunk {
  /// Chunks are compressed beside others of their kind.
  enum class Kind {
    /// A few bytes, which many images may share.
    scrap,
    ptx,
    machine_code,
    /// The initial value of a large variable.
    data,
    /// LTO-IR, a ready-made fatbin or an open slot's headers.
    other,
  };

  Kind kind = Kind::other;
  std::string bytes;
};

/// The chunks of PTX, a cubin or a fatbin. One after another they are the image.
std::vector<Chunk> chunks_of(std::string_view image);

}  // namespace kernpack::compiler
