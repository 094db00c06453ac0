#include "generate/unit_source.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "code/glue.hpp"
#include "generate/names.hpp"
#include "manifest/manifest.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Fails for a function of another type, with an error that spells that type. It comes before any
/// header that is forced in, which may be the one that defines `__device__`.
constexpr const char* mismatch_traits = R"(namespace kernpack_glue {
template <class Function_> struct SourceHas;
template <class Function_> struct Exactly {
  __attribute__((device)) static char has_the_signature(Function_*, int);
  template <class Result_, class... List_>
  __attribute__((device)) static SourceHas<Result_(List_...)> has_the_signature(
      Result_ (*)(List_...), long);
  __attribute__((device)) static char has_the_signature(...);
};
}  // namespace kernpack_glue
)";

/// A body may take by reference what the kernel takes by value.
constexpr const char* body_traits = R"(namespace kernpack_glue {
template <class Any_> struct Plain { using Found = Any_; };
template <class Any_> struct Plain<Any_&> { using Found = Any_; };
template <class Any_> struct Plain<const Any_&> { using Found = Any_; };
template <class Function_> struct Body;
template <class... List_> struct Body<void(List_...)> {
  __attribute__((device)) static char has_the_signature(void (*)(List_...), int);
  template <class... Own_, char = sizeof(has_the_signature(
                               static_cast<void (*)(typename Plain<Own_>::Found...)>(nullptr), 0))>
  __attribute__((device)) static char has_the_signature(void (*)(Own_...), long);
  template <class Result_, class... Own_>
  __attribute__((device)) static SourceHas<Result_(Own_...)> has_the_signature(
      Result_ (*)(Own_...), ...);
};
}  // namespace kernpack_glue
#if __CUDA_ARCH__ >= 700
#define KERNPACK_GRID_CONSTANT __grid_constant__
#else
#define KERNPACK_GRID_CONSTANT
#endif
)";

constexpr const char* kind_traits = R"(namespace kernpack_glue {
template <class Any_> struct Kind {
  enum { letter = __is_class(Any_) || __is_union(Any_) ? 's' : 'i', bytes = sizeof(Any_) };
};
template <> struct Kind<void> { enum { letter = 'v', bytes = 0 }; };
template <> struct Kind<float> { enum { letter = 'f', bytes = 4 }; };
template <> struct Kind<double> { enum { letter = 'f', bytes = 8 }; };
template <class Any_> struct Kind<Any_*> { enum { letter = 'p', bytes = 8 }; };
template <class Any_> struct Kind<Any_&> : Kind<void*> {};
template <class Any_> struct Kind<Any_&&> : Kind<void*> {};
}  // namespace kernpack_glue
#define KERNPACK_KIND(type) kernpack_glue::Kind<type>::letter, \
    kernpack_glue::Kind<type>::bytes % 256, kernpack_glue::Kind<type>::bytes / 256 % 256
)";

/// A template's argument must be constant, and nothing is rounded on the way. The assertions stand
/// in the macro, so that they fail at the constant's own line.
constexpr const char* constant_traits = R"(namespace kernpack_glue {
template <class Any_, Any_ Value_> struct Constant {
  static constexpr long long value = static_cast<long long>(Value_);
  enum { fits = static_cast<Any_>(value) == Value_ && (value < 0) == (Value_ < Any_()) };
};
template <class Any_, bool = __is_class(Any_)> struct Plain { using Found = Any_; };
template <class Any_> struct Plain<Any_, true> { using Found = long long; };
template <class Any_> struct Integer : Plain<Any_> { enum { is = 1 }; };
template <> struct Integer<float> { using Found = long long; enum { is = 0 }; };
template <> struct Integer<double> : Integer<float> {};
template <class Any_> struct Integer<const Any_> : Integer<Any_> {};
template <class Any_> struct Integer<Any_&> : Integer<Any_> {};
}  // namespace kernpack_glue
#define KERNPACK_CONSTANT(name, ...) \
  using name##_type = kernpack_glue::Integer<decltype((__VA_ARGS__))>; \
  static_assert(name##_type::is, "a constant must be an integer"); \
  using name = kernpack_glue::Constant<name##_type::Found, (__VA_ARGS__)>; \
  static_assert(name::fits, "a constant must fit in a signed integer of 64 bits")
#define KERNPACK_BYTES(x) (x) & 255, (x) >> 8 & 255, (x) >> 16 & 255, (x) >> 24 & 255, \
    (x) >> 32 & 255, (x) >> 40 & 255, (x) >> 48 & 255, (x) >> 56 & 255
)";

std::string short_hash(std::string_view unit, std::string_view detail) {
  return KeyBuilder().add(unit).add(detail).key().name().substr(0, 10);
}

class UnitWriter {
 public:
  UnitWriter(const UnitSpec& unit, size_t first, size_t count, const InPlace& in_place)
      : unit_(unit),
        in_place_(in_place),
        variants_(std::span(unit.variants).subspan(first, count)) {
    // The linker keeps variables by substring, so these names have no letter that one could match.
    source_.address_table = concat("_0_", checksum(concat(unit.name, first)) % 1'000'000'000'000U);
  }

  UnitSource write(const Preamble& preamble, std::string_view table_space = "__device__ ") {
    add(concat("// Generated by kernpack for ", unit_.title.value,
               ". Edit the manifest instead.\n"));
    add(signature_traits);
    add(mismatch_traits);
    if (any_entry(&EntrySpec::is_body)) add(body_traits);
    if (describes_types()) add(kind_traits);
    if (any_entry([](const EntrySpec& each) { return !each.constants.empty(); }))
      add(constant_traits);
    add("\n");
    add(preamble.text);
    for (const Include& include : preamble.includes) {
      add(concat("#include \"", include.path, "\"\n"), {unit_.title.value, include.at});
      // This is an error after half a declaration, which would swallow the next line.
      add("static_assert(true, \"\");\n",
          {concat(unit_.title.value, ": this source ends inside a declaration"), include.at});
    }
    if (preamble.redefines_device)
      add("#undef __device__\n#define __device__ __attribute__((device))\n");
    add(namespace_declarations(unit_.namespaces) + using_directives(unit_.namespaces));
    wrong_guesses_ = preamble.wrong_guesses;
    declares_slot_ = preamble.includes.empty();
    define_slots();
    for (const VariantSpec& variant : variants_) {
      for (const FunctionSpec& each : variant.functions) ++sharers_[identity(each)];
    }
    for (const VariantSpec& variant : variants_) add_variant(variant);
    add_address_table(table_space);
    add_constant_table();
    return std::move(source_);
  }

 private:
  void add(std::string_view text, const Text& origin = {}) {
    if (!origin.value.empty()) source_.origins[line_] = origin;
    source_.text += text;
    line_ += static_cast<int>(std::ranges::count(text, '\n'));
  }

  [[nodiscard]] Text origin(const VariantSpec& variant, const Text& code,
                            std::string_view doing) const {
    return {concat(variant.describe(), ": ", doing, " '", code.value, "'"), code.at};
  }

  template <class Test>
  [[nodiscard]] bool any_entry(const Test& test) const {
    return std::ranges::any_of(variants_, [&](const VariantSpec& variant) {
      return std::ranges::any_of(variant.entries, test);
    });
  }

  /// Code that no C++ compiler sees is checked against these tables.
  [[nodiscard]] bool describes_types() const {
    return unit_.foreign || unit_.kind == UnitKind::slot;
  }

  static std::string identity(const FunctionSpec& spec) {
    return spec.function.value + '\n' + spec.signature.value;
  }

  /// The name of the signature's `Types`, declared at its first use.
  std::string types_of(const VariantSpec& variant, const Text& signature) {
    const auto [known, added] =
        types_.emplace(signature.value, concat("KernpackTypes", types_.size()));
    const std::string& name = known->second;
    if (!added) return name;
    const Text from = origin(variant, signature, "in the signature");
    add(concat("\nusing ", name, " = kernpack_glue::Types<", as_type(signature.value), ">;\n"));
    source_.origins[line_ - 1] = from;
    if (!describes_types()) return name;
    std::string kinds = concat("KERNPACK_KIND(", name, "::Result)");
    for (size_t i = 0; i < parse_signature(signature.value)->parameters.size(); ++i) {
      kinds += concat(", KERNPACK_KIND(", name, "::Parameter<", i, ">)");
    }
    const std::string table = concat(source_.address_table, '_', types_.size());
    add(concat("__device__ unsigned char ", table, "[] = {", kinds, "};\n"), from);
    if (unit_.kind == UnitKind::kernel)
      add(concat("__device__ ", name, "::Signature* ", table, signature_pointer_suffix, ";\n"),
          from);
    source_.type_tables[signature.value] = table;
    return name;
  }

  static std::string typed_address(const std::string& types, const std::string& function) {
    return concat("static_cast<", types, "::Signature*>(&", function, ")");
  }

  static std::string signature_check(std::string_view rule, const std::string& types,
                                     const std::string& function) {
    return concat("static_assert(sizeof(kernpack_glue::", rule, '<', types,
                  "::Signature>::has_the_signature(&", function, ", 0)) == 1, \"\");\n");
  }

  /// For the line that is added next.
  std::string definition_of(const FunctionSpec& spec, const std::string& types,
                            const std::string& callee) {
    std::string function = spec.function.value;
    const std::string name(trim(function.substr(0, function.find('<'))));
    const size_t guess = wrong_guesses_[name];
    if (is_identifier(name) && !declares_slot_ && guess < unit_.namespaces.size()) {
      function = concat(unit_.namespaces[guess], "::", function);
      source_.guesses[line_] = name;
    }
    return slot_definition(function, types,
                           parse_signature(spec.signature.value)->parameters.size(), callee);
  }

  /// In a whole program the slots are defined as plain templates would have them.
  void define_slots() {
    // A source may call a slot's instance before the lines that specialise it.
    if (!unit_.slots.empty()) add("#pragma nv_diag_suppress 1449\n");
    for (const VariantSpec& slot : unit_.slots) {
      for (const FunctionSpec& each : slot.functions) {
        const std::string types = types_of(slot, each.signature);
        add(definition_of(each, types, typed_address(types, each.impl.value)),
            origin(slot, each.impl, "cannot compile, together with its kernel,"));
      }
    }
  }

  void add_variant(const VariantSpec& variant) {
    VariantLayout& layout = source_.variants.emplace_back();
    for (const EntrySpec& entry : variant.entries) {
      if (!unit_.foreign) layout.code.push_back(addresses_.size());
      add_entry(variant, entry);
      for (const auto& [name, code] : entry.constants) add_constant(variant, code);
    }
    for (const FunctionSpec& function : variant.functions) {
      layout.code.push_back(addresses_.size());
      layout.forwardings.push_back(add_function(variant, function));
    }
    if (unit_.foreign) return;
    for (const Text& global : variant.globals) {
      const auto [known, added] = globals_.emplace(global.value, addresses_.size());
      if (added)
        addresses_.emplace_back('&' + global.value, origin(variant, global, "in the global"));
      layout.globals.push_back(known->second);
    }
  }

  void add_constant(const VariantSpec& variant, const Text& code) {
    if (std::ranges::count(source_.constants, code.value) > 0) return;
    add(concat("KERNPACK_CONSTANT(kernpack_constant_", source_.constants.size(), ", ", code.value,
               ");\n"),
        origin(variant, code, "in the constant"));
    source_.constants.push_back(code.value);
  }

  void add_entry(const VariantSpec& variant, const EntrySpec& entry) {
    const bool typed = !entry.signature.value.empty();
    const std::string types = typed ? types_of(variant, entry.signature) : "";
    if (unit_.foreign) return;
    const Text from = origin(variant, entry.code,
                             typed ? "cannot match the signature to" : "cannot take the entry");
    if (!entry.is_body) {
      if (typed) add(signature_check("Exactly", types, entry.code.value), from);
      addresses_.emplace_back(
          typed ? typed_address(types, entry.code.value) : '&' + entry.code.value, from);
      return;
    }
    // Profilers show this name, so it carries the values.
    std::string name = entry.kernel;
    for (const std::string_view setting : split(variant.label, ',')) {
      name += '_' + replace_all(std::string(setting.substr(setting.find('=') + 1)), "-", "m");
    }
    name += '_' + variant_digest(variant);
    std::vector<std::string> parameters = parse_signature(entry.signature.value)->parameters;
    std::vector<std::string> arguments;
    for (std::string& parameter : parameters) {
      const size_t position = arguments.size();
      const bool in_place = is_grid_constant(parameter) || in_place_.contains({name, position});
      parameter = concat(in_place ? "KERNPACK_GRID_CONSTANT const " : "", types, "::Parameter<",
                         position, is_restricted(parameter) ? "> __restrict__ " : "> ",
                         arguments.emplace_back(concat("arg", position, '_')));
    }
    add(concat("\n// ", variant.describe(), "\nextern \"C\" __global__ void\n"));
    if (!entry.launch_bounds.value.empty()) {
      add(concat("__launch_bounds__(", entry.launch_bounds.value, ")\n"),
          origin(variant, entry.launch_bounds, "in the launch bounds"));
    }
    add(concat(name, '(', join(parameters), ") {\n"), from);
    add("  " + signature_check("Body", types, entry.code.value), from);
    add(concat("  ", entry.code.value, '(', join(arguments), ");\n}\n"),
        origin(variant, entry.code, "in the body"));
    addresses_.emplace_back('&' + name, from);
  }

  Forwarding add_function(const VariantSpec& variant, const FunctionSpec& spec) {
    const std::string types = types_of(variant, spec.signature);
    const std::string& function = spec.function.value;
    const Text declared = origin(variant, spec.function,
                                 "the sources must declare, with this signature, and not define");
    add(concat("\n// ", variant.describe(), '\n'));
    if (declares_slot_ && is_identifier(function)) {
      add(concat("extern \"C\" __device__ ", types, "::Signature ", function, ";\n"), declared);
    }
    const bool first = bound_.insert(identity(spec)).second;
    if (first) add(signature_check("Exactly", types, function), declared);
    addresses_.emplace_back(typed_address(types, function), declared);
    if (spec.impl.value.empty()) return {};

    const Text from = origin(variant, spec.impl, "cannot match the signature to");
    std::string impl = spec.impl.value;
    if (unit_.foreign) {
      impl = foreign_symbol(unit_, spec);
      add(concat("extern \"C\" __device__ ", types, "::Signature ", impl, ";\n"), from);
    }
    // The cast refuses an implementation that would need its arguments or result converted.
    const std::string callee = typed_address(types, impl);
    add(signature_check("Exactly", types, impl), from);
    if (sharers_[identity(spec)] == 1) {
      add(definition_of(spec, types, callee), declared);
      return {};
    }
    const std::string name =
        concat("kernpack_impl_", variant_digest(variant), '_', &spec - variant.functions.data());
    const size_t count = parse_signature(spec.signature.value)->parameters.size();
    add("extern \"C\" " + slot_definition(name, types, count, callee), from);
    addresses_.emplace_back('&' + name, from);
    // The smallest LTO-IR has 1.5 KB. So one implementation does without a forwarder of its own,
    // and each of the others replaces this one.
    if (!fallbacks_.insert(identity(spec)).second) return {name};
    add(replace_all(definition_of(spec, types, name), "__device__ ",
                    "__device__ __attribute__((nv_weak)) "),
        declared);
    return {name, true};
  }

  // nvcc emits the variables of namespaces last. A table outside them all would bring those that it
  // names forward, and native instructions would hold other numbers for them.
  static constexpr const char* before_table = "#ifndef __CUDACC_RDC__\nnamespace _0_ {\n#endif\n";
  static constexpr const char* after_table = "};\n#ifndef __CUDACC_RDC__\n}\n#endif\n";

  void add_constant_table() {
    if (source_.constants.empty()) return;
    source_.constant_table = source_.address_table + "_0";
    add(concat(before_table, "__device__ unsigned char ", source_.constant_table, "[] = {\n"));
    for (size_t i = 0; i < source_.constants.size(); ++i)
      add(concat("    KERNPACK_BYTES(kernpack_constant_", i, "::value),\n"));
    add(after_table);
  }

  void add_address_table(std::string_view space) {
    if (addresses_.empty()) return;
    add(concat(
        "\n// Instantiates the variants, and tells kernpack their symbols. No link keeps it.\n",
        before_table, space, "const void* ", source_.address_table, "[] = {\n"));
    for (const auto& [address, from] : addresses_) {
      source_.addresses.emplace_back(source_.text.size(), from);
      add(concat("    (const void*)", address, ",\n"), from);
    }
    add(after_table);
  }

  const UnitSpec& unit_;
  const InPlace& in_place_;
  std::span<const VariantSpec> variants_;
  UnitSource source_;
  int line_ = 1;
  /// No C++ source declares the slot, so the unit does.
  bool declares_slot_ = false;
  std::map<std::string, std::string> types_;
  /// How many variants implement each instance of the slot's function.
  std::map<std::string, int> sharers_;
  std::set<std::string> bound_, fallbacks_;
  std::map<std::string, size_t> globals_, wrong_guesses_;
  std::vector<std::pair<std::string, Text>> addresses_;
};

}  // namespace

UnitSource generate_unit(const UnitSpec& unit, size_t first, size_t count, const Preamble& preamble,
                         const InPlace& in_place) {
  return UnitWriter(unit, first, count, in_place).write(preamble);
}

UnitSource generate_plain(const UnitSpec& unit, const Preamble& preamble) {
  return UnitWriter(unit, 0, unit.variants.size(), {}).write(preamble, "");
}

std::string foreign_symbol(const UnitSpec& unit, const FunctionSpec& function) {
  const bool compiled = std::ranges::any_of(unit.sources, [](const Text& source) {
    const auto kind = language_of(source.value);
    return kind == Language::ir || kind == Language::python;
  });
  if (!compiled) return function.impl.value;
  return "kernpack_ir_" + short_hash(unit.name, function.impl.value + function.signature.value);
}

std::optional<std::string> signature_in_error(std::string_view output) {
  constexpr std::string_view marker = "\"kernpack_glue::SourceHas<";
  const size_t at = output.find(marker);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = output.substr(at + marker.size());
  const std::string_view line = rest.substr(0, rest.find('\n'));
  return compact_type(std::string(line.substr(0, line.rfind(">\""))));
}

std::string with_impossible_signature(const UnitSource& source, int line) {
  size_t start = 0;
  while (--line > 0) start = source.text.find('\n', start) + 1;
  start = source.text.find('=', start);
  std::string text = source.text;
  return text.replace(start, text.find('\n', start) - start,
                      "= kernpack_glue::Types<void(kernpack_glue::Types<void()>*)>;");
}

std::string whole_symbol(const std::string& table) {
  return concat("_ZN3_0_", table.size(), table, 'E');
}

bool is_generated_symbol(std::string_view symbol) {
  return symbol.starts_with("_0_") || symbol.starts_with("_ZN3_0_") ||
         symbol.starts_with("kernpack_impl_");
}

}  // namespace kernpack::compiler
