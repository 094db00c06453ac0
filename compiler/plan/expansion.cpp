#include "plan/expansion.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "manifest/signature.hpp"
#include "plan/triton_variants.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Two spellings of one path count as one.
void add_new(std::vector<Text>& list, const std::vector<Text>& more) {
  for (const Text& text : more) {
    if (std::ranges::find(list, normal_path(text), normal_path) == list.end()) list.push_back(text);
  }
}

/// Expands one kernel or slot into the expansion of its part.
class Expander {
 public:
  Expander(const Manifest& manifest, const PartSpec& spec, const Values& values,
           std::uint32_t chosen_case, Diagnostics& diagnostics)
      : manifest_(manifest),
        spec_(spec),
        values_(values),
        position_(chosen_case),
        reader_(diagnostics) {
    if (chosen_case != none) case_ = &spec.cases[chosen_case].definition;
  }

  mutable size_t expanded_bytes = 0;

  void add_kernel(Expansion& into) {
    const Definition& code =
        case_ != nullptr && (case_->entry || case_->body) ? *case_ : spec_.definition;
    EntrySpec entry{.kernel = spec_.name.value,
                    .code = expand(code.body.value_or(code.entry.value_or(spec_.name))),
                    .is_body = code.body.has_value(),
                    .launch_bounds = code.body ? text(&Definition::launch_bounds) : Text{},
                    .signature = expand(spec_.signatures.empty() ? Text{} : spec_.signatures[0])};
    for (const Definition* each : {case_, &spec_.definition}) {
      if (each == nullptr) continue;
      for (const auto& [name, value] : each->constants)
        entry.constants.try_emplace(name.value, expand(value));
    }
    if (!entry.is_body && code.launch_bounds) {
      reader_.error(code.launch_bounds->at,
                    "`launch_bounds` goes with `body`; an `entry` has its own __launch_bounds__");
    }
    const std::vector<Text> sources = files(&Definition::sources);
    if (sources.empty()) lacks("sources");
    entry.triton = expand_triton({manifest_.options_text, spec_, position_, sources,
                                  [&](const Text& each) { return expand(each); }},
                                 reader_);
    const bool foreign = entry.triton || is_foreign(sources, entry.code);
    if (foreign && entry.is_body) {
      reader_.error(entry.code.at, "`body` needs a C++ source; for other sources use `entry`");
    }
    check_signature(entry.signature);
    require_signature(sources, entry.signature);
    add_new(into.link, files(&Definition::link));
    const auto& forms = pick(&Definition::forms);
    if (forms) into.forms.insert(forms->begin(), forms->end());
    into.has_package_forms |= !forms;

    const Options own = own_options();
    if (into.variant.entries.empty()) {
      into.unit.foreign = foreign;
      into.unit.options = manifest_.options;
      into.unit.options.merge(own);
    } else {
      join_module(into.unit, own, foreign);
    }
    into.variant.entries.push_back(std::move(entry));
    add_shared(into, sources);
  }

  void add_slot(Expansion& into, const Options& inherited) {
    const std::vector<Text> sources = files(&Definition::sources);
    std::vector<FunctionSpec>& functions = into.variant.functions;
    for (size_t i = 0; i < spec_.signatures.size(); ++i) {
      functions.push_back({function_text(i, &FunctionText::function),
                           function_text(i, &FunctionText::impl), expand(spec_.signatures[i])});
    }
    into.unit.foreign = is_foreign(sources, functions[0].impl);
    into.unit.open = spec_.open;
    check_functions(functions, sources, into.unit.foreign);

    const Options own = own_options();
    into.unit.options = manifest_.options.below_scope(Scope::math);
    into.unit.options.merge(inherited);
    into.unit.options.merge(own.below_scope(Scope::math));
    check_slot_options(own, into.unit);
    add_shared(into, sources);
  }

 private:
  [[nodiscard]] Text expand(const Text& text) const {
    Text expanded = manifest_.axes.expand(text, values_);
    expanded_bytes += expanded.value.size();
    return expanded;
  }

  template <class T>
  [[nodiscard]] const std::optional<T>& pick(std::optional<T> Definition::* key) const {
    return case_ != nullptr && case_->*key ? case_->*key : spec_.definition.*key;
  }

  [[nodiscard]] Text text(std::optional<Text> Definition::* key) const {
    return pick(key) ? expand(*pick(key)) : Text{};
  }

  [[nodiscard]] std::vector<Text> texts(std::optional<std::vector<Text>> Definition::* key) const {
    std::vector<Text> expanded;
    if (!pick(key)) return expanded;
    for (const Text& each : *pick(key)) expanded.push_back(expand(each));
    return expanded;
  }

  [[nodiscard]] Text function_text(size_t position, std::optional<Text> FunctionText::* key) const {
    for (const Definition* each : {case_, &spec_.definition}) {
      if (each != nullptr && position < each->functions.size() && each->functions[position].*key)
        return expand(*(each->functions[position].*key));
    }
    return {};
  }

  void check_functions(std::vector<FunctionSpec>& functions, const std::vector<Text>& sources,
                       bool foreign) {
    const auto has_impl = [](const FunctionSpec& each) { return !each.impl.value.empty(); };
    const bool needs_impl = !foreign && (!spec_.open || std::ranges::any_of(functions, has_impl));
    std::set<std::pair<std::string, std::string>> seen;
    for (FunctionSpec& each : functions) {
      check_signature(each.signature);
      if (each.function.value.empty()) lacks("function");
      if (needs_impl && !has_impl(each)) lacks("impl");
      if (!seen.emplace(each.function.value, each.signature.value).second)
        reader_.error(each.function.at,
                      concat(spec_.title(), " has the function '", each.function.value, "' twice"));
      if (!has_impl(each) || each.impl.value != each.function.value) continue;
      if (!foreign) reader_.error(each.impl.at, "`impl` must differ from `function`");
      each.impl = {};
    }
    const LanguageTraits* const language = typed_by_signature(sources);
    if (language != nullptr && functions.size() > 1) {
      reader_.error(spec_.name.at, concat(spec_.title(), " is written in ", language->name,
                                          ", so it can have only one function"));
    }
  }

  std::vector<Text> files(std::optional<std::vector<Text>> Definition::* key) {
    std::vector<Text> paths = texts(key);
    for (Text& path : paths) {
      path.value = reader_.diagnostics().from_manifest(path, true);
      if (language_of(path.value)) continue;
      reader_.error(path.at,
                    concat("'", path.value, "' has an unknown extension. A source ends in ",
                           list_extensions()));
    }
    return paths;
  }

  void lacks(std::string_view key) {
    const char* const cases = spec_.cases.empty() ? "" : ", also where no case gives it";
    reader_.error(spec_.name.at, concat(spec_.title(), " needs `", key, '`', cases));
  }

  /// With sources of both sorts, a plain name is foreign unless a file that is no header could
  /// define it.
  static bool is_foreign(const std::vector<Text>& sources, const Text& name) {
    const auto is_cpp = [](const Text& each) { return language_of(each.value) == Language::cuda; };
    const auto is_cu = [](const Text& each) {
      return contains(" .cu .cpp .cc .cxx ", concat(' ', ending_of(each.value), ' '));
    };
    if (std::ranges::all_of(sources, is_cpp)) return false;
    return std::ranges::none_of(sources, is_cpp) ||
           (std::ranges::none_of(sources, is_cu) &&
            (name.value.empty() || is_identifier(name.value)));
  }

  void check_signature(const Text& signature) {
    if (signature.value.empty() || parse_signature(signature.value)) return;
    reader_.error(signature.at,
                  concat("this expands to '", signature.value, "', which is no signature"));
  }

  void require_signature(const std::vector<Text>& sources, const Text& signature) {
    const LanguageTraits* const language = typed_by_signature(sources);
    if (language == nullptr || !signature.value.empty()) return;
    reader_.error(spec_.name.at, concat(spec_.title(), " is written in ", language->name,
                                        ", so it needs a `signature`"));
  }

  [[nodiscard]] Location options_at() const {
    if (case_ != nullptr && !case_->options.items.empty()) return case_->options.at;
    return spec_.definition.options.items.empty() ? spec_.name.at : spec_.definition.options.at;
  }

  Options own_options() {
    const auto expander = [&](const Text& text) { return expand(text); };
    Options own = evaluate_options(spec_.definition.options, expander, reader_);
    if (case_ != nullptr) own.merge(evaluate_options(case_->options, expander, reader_));
    const auto debug = own.debug ? own.debug : manifest_.options.debug;
    if (debug == true && own.opt.value_or(manifest_.options.opt.value_or(0)) > 0) {
      reader_.diagnostics().warning(
          options_at(),
          "both `debug` and `opt` are on, so there will be line tables but no variables");
    }
    return own;
  }

  /// Only the build's flags can tell whether two sets that are stated differently do differ.
  void demand(UnitBasis& unit, const Options& options, const std::string& refusal) const {
    const Options asked = options.from_scope(Scope::link);
    if (asked != unit.options.from_scope(Scope::link))
      unit.demands.push_back({asked, {refusal, options_at()}});
  }

  void check_slot_options(const Options& own, UnitBasis& unit) {
    Options asked = unit.options;
    asked.merge(own.from_scope(Scope::math));
    demand(
        unit, asked,
        concat(
            spec_.title(), " asks for other math options than a kernel that uses it. ",
            "ftz, prec_div, prec_sqrt and fma belong to a whole link: state them on the kernel"));
    if (own.max_registers || !own.ptxas_flags.empty()) {
      reader_.diagnostics().warning(
          options_at(),
          "a slot's `max_registers` and `ptxas_flags` reach only its own cubin form; "
          "a link takes its kernel's");
    }
  }

  void join_module(UnitBasis& unit, const Options& own, bool foreign) {
    Options mine = manifest_.options;
    mine.merge(own);
    const std::string must_agree =
        concat("the kernels of module '", spec_.module->value, "' must agree on ");
    demand(unit, mine, must_agree + "link options");
    if (foreign != unit.foreign)
      reader_.error(options_at(), must_agree + "whether their entries are C++");
    for (const auto& [name, value] : mine.defines) {
      const auto other = unit.options.defines.find(name);
      if (other != unit.options.defines.end() && other->second != value)
        reader_.error(options_at(), concat(must_agree, "the define ", name));
    }
    if (mine.below_scope(Scope::link) != unit.options.below_scope(Scope::link))
      unit.options.merge(own.below_scope(Scope::link));
  }

  void add_shared(Expansion& into, const std::vector<Text>& sources) const {
    add_new(into.unit.sources, sources);
    add_new(into.variant.globals, texts(&Definition::globals));
    for (const Text& slot : texts(&Definition::uses)) {
      if (std::ranges::find(into.variant.uses, slot.value) != into.variant.uses.end()) continue;
      into.variant.uses.push_back(slot.value);
    }
    if (pick(&Definition::unit_size)) into.unit_size = pick(&Definition::unit_size);
    if (typed_by_signature(sources) != nullptr && !into.is_triton()) into.unit_size = 1;
  }

  const Manifest& manifest_;
  const PartSpec& spec_;
  const Values& values_;
  std::uint32_t position_;
  NodeReader reader_;
  const Definition* case_ = nullptr;
};

}  // namespace

const LanguageTraits* typed_by_signature(const std::vector<Text>& sources) {
  for (const Text& source : sources) {
    const LanguageTraits* const traits = traits_of(source.value);
    if (traits != nullptr && traits->typed_by_signature) return traits;
  }
  return nullptr;
}

size_t weight_of(const UnitBasis& unit) {
  const Options& options = unit.options;
  size_t bytes = 0;
  for (const Text& source : unit.sources) bytes += source.value.size() + 1;
  for (const auto& [name, value] : options.defines)
    bytes += name.size() + value.value_or("").size() + 2;
  for (const List* list : {&options.include_dirs, &options.system_include_dirs,
                           &options.pre_includes, &options.nvcc_flags, &options.ptxas_flags}) {
    for (const std::string& each : *list) bytes += each.size() + 1;
  }
  return bytes;
}

Options inherited_from(const Options& kernel) {
  Options inherited = kernel.from_scope(Scope::math);
  if (kernel.intrinsics == false) inherited.intrinsics = false;
  return inherited;
}

Expansion expand_part(const Manifest& manifest, const Part& part, const Rules& rules,
                      const Values& values, Architecture architecture, const Options& inherited,
                      Diagnostics& diagnostics) {
  Expansion expansion;
  expansion.unit.kind = part.is_slot() ? UnitKind::slot : UnitKind::kernel;
  expansion.unit.part = part.name;
  expansion.unit.title = {
      part.members.size() > 1 ? concat("module '", part.name, "'") : part.first().title(),
      part.first().name.at};
  expansion.variant.owner = expansion.unit.title;
  for (size_t member = 0; member < part.members.size(); ++member) {
    Expander expander(manifest, *part.members[member], values,
                      case_for(rules.members[member], values, architecture), diagnostics);
    if (part.is_slot()) {
      expander.add_slot(expansion, inherited);
    } else {
      expander.add_kernel(expansion);
    }
    expansion.variant_bytes += expander.expanded_bytes;
  }
  std::erase_if(expansion.unit.sources, [&](const Text& source) {
    return std::ranges::find(manifest.sources, source.value, &Text::value) !=
           manifest.sources.end();
  });
  std::erase_if(expansion.link, [&](const Text& file) {
    const auto& sources = expansion.unit.sources;
    return std::ranges::find(sources, file.value, &Text::value) != sources.end();
  });
  expansion.unit_bytes = weight_of(expansion.unit);
  return expansion;
}

}  // namespace kernpack::compiler
