#include "link/dump.hpp"

#include <kernpack/error.hpp>

#include "base/log.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

Dump::Dump(const std::string& parent, const PackageFile& file, const Recipe& recipe,
           const Attempt& attempt) {
  if (parent.empty()) return;
  folder_ = concat(parent, '/', view(at(file.index().kernels(), recipe.kernel)->name()), '-',
                   recipe.key.name().substr(0, 8), "-sm_", attempt.target.name(), '-',
                   name_of(attempt.form));
}

void Dump::add_inputs(const std::vector<LinkInput>& inputs) {
  for (const LinkInput& input : inputs) {
    const char* const plain = input.kind == InputKind::ptx     ? ".ptx"
                              : input.kind == InputKind::cubin ? ".cubin"
                                                               : ".ltoir";
    write(concat("input-", inputs_++, input.kind == InputKind::fatbin ? ".fatbin" : plain),
          input.bytes);
  }
}

void Dump::write(std::string_view name, std::string_view bytes) const {
  if (!is_on()) return;
  try {
    make_folders(folder_, false);
    write_file(concat(folder_, '/', name), bytes);
  } catch (const Error& error) {
    warn_once("KERNPACK_DUMP: " + error.cause());
  }
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
