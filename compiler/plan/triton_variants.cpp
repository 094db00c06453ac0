#include "plan/triton_variants.hpp"

#include <algorithm>

#include "plan/graph.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

bool is_python(const Text& source) { return language_of(source.value) == Language::python; }

bool has_variables(const Text& text) { return contains(text.value, "$"); }

class TritonExpander {
 public:
  TritonExpander(const KernelVariant& variant, NodeReader& reader)
      : variant_(variant),
        kernel_(variant.kernel),
        outer_(kernel_.definition),
        inner_(variant.position != none ? kernel_.cases[variant.position].definition : outer_),
        reader_(reader) {}

  /// `language` tells what a Python source is, so a case in C++ need not undo the kernel's.
  bool is_triton() {
    const Definition& stating = inner_.language ? inner_ : outer_;
    if (!stating.language) return false;
    const Text language = variant_.expand(*stating.language);
    const std::vector<std::string> valid = {"triton", "numba", "cuda"};
    if (std::ranges::count(valid, language.value) == 0) {
      reader_.error(language.at, unknown_name("language", language.value, "", valid));
      return false;
    }
    const bool has_python = std::ranges::any_of(variant_.sources, is_python);
    const bool sources_vary =
        (inner_.sources && &stating != &inner_) ||
        std::ranges::any_of(stating.sources.value_or(std::vector<Text>()), has_variables);
    if (has_python ? language.value == "cuda" : language.value != "cuda" && !sources_vary) {
      reader_.error(language.at, concat("`language: ", language.value, "` ",
                                        has_python ? "cannot have" : "needs", " a .py source"));
    }
    return has_python && language.value == "triton";
  }

  TritonSpec expand() {
    refuse_company();
    refuse_geometry();
    TritonSpec spec;
    const bool other_function = &inner_ != &outer_ && (inner_.entry || inner_.sources);
    for (const Definition* each : {&inner_, &outer_}) {
      for (const auto& [name, text] : each->triton.constexprs) {
        const bool added = spec.constexprs.try_emplace(name, variant_.expand(text)).second;
        if (added && other_function && each == &outer_) spec.inherited.insert(name);
      }
      add_options(each->options, variant_.expand, spec);
    }
    add_options(variant_.package_options, std::identity(), spec);
    spec.specialize = (inner_.triton.specialize ? inner_ : outer_).triton.specialize;
    if (const auto& all = (inner_.triton.descriptors ? inner_ : outer_).triton.descriptors) {
      for (const auto& [name, each] : *all) {
        spec.descriptors[name] = {expanded(each.block), expanded(each.shape),
                                  expanded(each.strides), each.padding,
                                  variant_.expand(each.layout)};
      }
    }
    if (!outer_.call) return spec;
    for (const ArraySpec& each : kernel_.call_in(variant_.position).arrays)
      spec.arrays[each.name.value] = {expanded(each.shape), expanded(each.strides), each.optional};
    return spec;
  }

 private:
  static Text text_of(const Text& text) { return text; }
  static Text text_of(const Expression& expression) { return expression.text; }

  template <class Item>
  [[nodiscard]] std::vector<Text> expanded(const std::vector<Item>& items) const {
    std::vector<Text> texts;
    texts.reserve(items.size());
    for (const Item& each : items) texts.push_back(variant_.expand(text_of(each)));
    return texts;
  }

  void add_options(const OptionsText& options, const std::function<Text(const Text&)>& expand,
                   TritonSpec& spec) {
    for (const OptionsText::Item& item : options.items) {
      if (std::ranges::count(triton_option_keys, item.key) > 0)
        spec.options.try_emplace(item.key, option(item.key, expand(item.value)));
    }
  }

  /// In one spelling.
  Text option(const std::string& key, const Text& text) {
    const std::string what = concat('`', key, '`');
    if (key.starts_with("launch_") || key.starts_with("enable_"))
      return {reader_.boolean(text, what).value_or(false) ? "true" : "false", text.at};
    if (key == "maxnreg" && text.value == "None") return text;
    const int least = key == "num_stages" ? 0 : 1;
    const int most = key == "maxnreg" ? 256 : key == "num_ctas" ? 16 : 32;
    const int value = reader_.integer(text, what, least, most).value_or(1);
    if ((key == "num_warps" || key == "num_ctas") && (value & (value - 1)) != 0)
      reader_.error(text.at, concat(what, " must be a power of two, not ", value));
    return {concat(value), text.at};
  }

  void refuse_company() {
    const auto refuse = [&](Location at, std::string_view what) {
      reader_.error(at, concat("Triton makes finished machine code, so ", kernel_.title(),
                               " can have no ", what));
    };
    for (const auto& [key, name] : {std::pair(&Definition::uses, "`uses`"),
                                    {&Definition::link, "`link`"},
                                    {&Definition::globals, "`globals`"}}) {
      const auto& list = (inner_.*key ? inner_ : outer_).*key;
      if (list && !list->empty()) refuse(list->front().at, name);
    }
    if (kernel_.module) refuse(kernel_.module->at, "`module`");
    const Text& own = *std::ranges::find_if(variant_.sources, is_python);
    for (const Text& source : variant_.sources) {
      if (&source != &own && language_of(source.value) != Language::cuda)
        refuse(source.at, "other source but headers. Its file may import others");
    }
  }

  /// The kernel's own may be meant for its cases in other languages.
  void refuse_geometry() {
    const auto may_be_other = [](const Definition* each) {
      return (each->sources && std::ranges::none_of(*each->sources, is_python)) ||
             (each->language && each->language->value != "triton");
    };
    const bool is_mixed = std::ranges::any_of(definitions_of(kernel_), may_be_other);
    for (const Definition* each : {&inner_, &outer_}) {
      const bool is_shared = is_mixed && (each == &outer_ || !each->sources || may_be_other(each));
      if (!each->call || is_shared) continue;
      const CallSpec& call = *each->call;
      for (const auto& [given, key, option] :
           {std::tuple(call.block.has_value(), "block", "num_warps"),
            {call.shared_memory.has_value(), "shared_memory", "num_stages"},
            {call.cluster.has_value(), "cluster", "num_ctas"},
            {call.cooperative.has_value(), "cooperative", "launch_cooperative_grid"},
            {call.programmatic.has_value(), "programmatic", "launch_pdl"}}) {
        if (!given) continue;
        reader_.error(call.at, concat("Triton decides `", key, "`. Leave it out of the `call`; `",
                                      option, "` in `options` steers it"));
      }
    }
  }

  const KernelVariant& variant_;
  const PartSpec& kernel_;
  /// The kernel's, and the case's. Without a case both are the kernel's.
  const Definition &outer_, &inner_;
  NodeReader& reader_;
};

}  // namespace

bool may_be_triton(const PartSpec& kernel) {
  return std::ranges::any_of(definitions_of(kernel), [](const Definition* each) {
    return each->language && (each->language->value == "triton" || has_variables(*each->language));
  });
}

std::optional<TritonSpec> expand_triton(const KernelVariant& variant, NodeReader& reader) {
  TritonExpander expander(variant, reader);
  if (expander.is_triton()) return expander.expand();
  if (may_be_triton(variant.kernel)) return std::nullopt;
  for (const Definition* each : definitions_of(variant.kernel)) {
    if (const auto& key = each->triton.first_key)
      reader.error(key->at, concat('`', key->value, "` goes with `language: triton`"));
  }
  return std::nullopt;
}

}  // namespace kernpack::compiler
