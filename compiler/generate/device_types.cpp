#include "generate/device_types.hpp"

#include "generate/names.hpp"
#include "package/request.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using format::TypeKind;

/// `position` must lie before `end`.
std::string type_at(std::uint32_t position, std::uint32_t end) {
  if (position >= end) throw_inconsistent();
  return concat("Type", position);
}

/// A member that the host cannot name is passed over, since a private one looks the same.
std::string record_text(const format::Type& type, std::uint32_t position) {
  std::string text = concat("struct Type", position, " {\n");
  std::string all = concat("kernpack::detail::has_size<Host_, ", type.size(), ">()");
  for (std::uint32_t i = 0; type.members() != nullptr && i < type.members()->size(); ++i) {
    const format::Member& member = *type.members()->Get(i);
    const std::string_view name = view(member.name());
    if (!is_identifier(name)) throw_inconsistent();
    text += concat("  template <class Host_, class Member_ = decltype(Host_::", name, ")>\n",
                   "  static constexpr bool member", i, "(int) {\n");
    if (member.offset() >= 0) {
      text += concat("    if constexpr (std::is_standard_layout_v<Host_>) {\n",
                     "      if (offsetof(Host_, ", name, ") != ", member.offset(),
                     ") return false;\n    }\n");
    }
    text += concat("    return kernpack::detail::fits<", type_at(member.type(), position),
                   ", Member_>();\n  }\n  template <class Host_>\n  static constexpr bool member",
                   i, "(long) { return true; }\n");
    all += concat(" &&\n           member", i, "<Host_>(0)");
  }
  return concat(text, "  template <class Host_>\n  static constexpr bool fits() {\n    return ",
                all, ";\n  }\n};\n");
}

std::string type_text(const format::Type& type, std::uint32_t position) {
  if (type.kind() == TypeKind::record) return record_text(type, position);
  std::vector<std::string> parts;
  for (std::uint32_t i = 0; type.parts() != nullptr && i < type.parts()->size(); ++i)
    parts.push_back(type_at(type.parts()->Get(i), position));
  const std::map<TypeKind, std::string> names = {
      {TypeKind::integer, concat("Number<false, ", type.size(), '>')},
      {TypeKind::floating, concat("Number<true, ", type.size(), '>')},
      {TypeKind::char_with_sign, "Char<true>"},
      {TypeKind::char_without_sign, "Char<false>"},
      {TypeKind::half, "Narrow<::__nv_bfloat16>"},
      {TypeKind::bfloat, "Narrow<::__half>"},
      {TypeKind::pointer, concat("Pointer<", join(parts), '>')},
      {TypeKind::array, concat("Array<", join(parts), ", ", type.size(), '>')},
      {TypeKind::function, concat("Parameters<", join(parts), '>')}};
  const auto name = names.find(type.kind());
  return concat("using Type", position,
                " = kernpack::detail::", name == names.end() ? "Unknown" : name->second, ";\n");
}

/// What a host of another processor must be told, if any kernel takes a plain `char`.
std::string_view advice_on_char(const format::Index& index) {
  for (const format::Type* type : *index.types()) {
    if (type->kind() == TypeKind::char_with_sign) return ", and with -fsigned-char";
    if (type->kind() == TypeKind::char_without_sign) return ", and with -funsigned-char";
  }
  return {};
}

}  // namespace

std::string generate_device_types(const format::Index& index) {
  if (index.types() == nullptr) return {};
  const HeaderScope scope(index);
  std::string text =
      concat('\n', scope.opening, "namespace ", scope.internals, " {\nnamespace device {\n\n");
  const std::uint32_t count = index.types()->size();
  for (std::uint32_t i = 0; i < count; ++i) text += type_text(*index.types()->Get(i), i);
  text += "\n}  // namespace device\n";
  for (std::uint32_t i = 0; i < index.kernels()->size(); ++i) {
    const format::Kernel& kernel = *index.kernels()->Get(i);
    if (kernel.device_types() == nullptr) continue;
    const std::string message =
        concat(scope.name, "::", view(kernel.name()), ": the types in ", view(kernel.signature()),
               " are not those that the kernel was compiled with. Compile this file with the same "
               "macros as the kernel, such as the manifest's `defines`",
               advice_on_char(index));
    text += concat("\ntemplate <>\nstruct DeviceTypes<", i, "> : kernpack::detail::OneOf<",
                   join(*kernel.device_types(), ", ",
                        [&](std::uint32_t type) { return "device::" + type_at(type, count); }),
                   "> {\n  KERNPACK_DETAIL_ERROR_IF_CALLED(", string_literal(message),
                   ")\n  static void differ_from_the_hosts();\n};\n");
  }
  return concat(text, "\n}  // namespace ", scope.internals, '\n', scope.closing);
}

}  // namespace kernpack::compiler
