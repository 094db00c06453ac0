// Sees to it that a caller's code and the rest of a link each keep their own functions.
#pragma once

#include <optional>
#include <vector>

#include "link/caller_code.hpp"
#include "link/clashes.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

class CallerIsolation {
 public:
  /// `package_ir` is what the package gives the link as LTO-IR.
  CallerIsolation(const LinkContext& link, std::vector<LinkInput> package_ir)
      : link_(link),
        symbols_(link.recipe),
        package_ir_(std::move(package_ir)),
        shared_alignment_(in_link_order(link.recipe)[0].piece->shared_alignment()) {}

  /// Gives inputs that clash with nothing. LTO-IR that would is compiled by itself, and so is not
  /// inlined. Throws if the code cannot be kept apart.
  CallerInputs isolate(const FilledSlot& slot, CallerInputs inputs);

 private:
  [[nodiscard]] PtxModule view_of(std::vector<LinkInput> ir, const Names& functions,
                                  const Names* variables = nullptr) const;
  [[nodiscard]] std::optional<std::string> clash_with_package(const PtxModule& own) const;
  [[nodiscard]] bool clashes_with_callers(const std::vector<LinkInput>& ir, const Names& functions,
                                          const PtxModule& own) const;
  CallerInputs isolate_ir(const FilledSlot& slot, CallerInputs inputs);
  [[nodiscard]] std::string with_local_functions(const FilledSlot& slot,
                                                 const std::string& ptx) const;
  void refuse_hidden_clash(const FilledSlot& slot, const LinkInput& fatbin) const;
  void refuse_static_copies(const FilledSlot& slot, const PtxModule& module) const;

  const LinkContext& link_;
  PackageSymbols symbols_;
  std::vector<LinkInput> package_ir_;
  std::uint32_t shared_alignment_;
  /// The LTO-IR of the callers before this one, and what each slot's function is by itself.
  std::vector<LinkInput> callers_ir_;
  std::vector<std::pair<std::string_view, PtxModule>> callers_;
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
