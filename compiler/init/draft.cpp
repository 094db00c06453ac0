#include "init/draft.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "generate/names.hpp"
#include "manifest/node_reader.hpp"
#include "manifest/signature.hpp"
#include "plan/graph.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Texts = std::vector<std::string>;

/// Hands out names that differ even as the generated header spells them.
class NamePool {
 public:
  explicit NamePool(const Texts& reserved = {}) {
    for (const std::string& name : reserved) take(name);
  }

  std::string take(const std::string& wish) {
    std::string name = wish;
    for (int number = 2; !taken_.insert(type_name(name)).second; ++number)
      name = concat(wish, '_', number);
    return name;
  }

 private:
  std::set<std::string> taken_;
};

std::string label_for(const std::string& text) {
  static const std::map<std::string, std::string> short_names = {
      {"float", "f32"},      {"double", "f64"},       {"__half", "f16"}, {"__nv_bfloat16", "bf16"},
      {"signed char", "i8"}, {"unsigned char", "u8"}, {"short", "i16"},  {"unsigned short", "u16"},
      {"int", "i32"},        {"unsigned int", "u32"}, {"long", "i64"},   {"unsigned long", "u64"}};
  constexpr size_t longest = 40;
  const auto known = short_names.find(text);
  if (known != short_names.end()) return known->second;
  return identifier_like(text.substr(text.substr(0, text.find('<')).rfind(':') + 1, longest));
}

bool is_plain_value(const std::string& text) {
  return text == "true" || text == "false" || parse_integer(text);
}

/// Puts `${name}` for each whole occurrence of the value.
std::string with_variable(std::string text, const std::string& value, const std::string& name) {
  if (value.empty()) return text;
  const std::string variable = concat("${", name, '}');
  for (size_t at = text.find(value); at != std::string::npos; at = text.find(value, at + 1)) {
    const size_t end = at + value.size();
    const bool in_word =
        (at > 0 && (is_word_character(text[at - 1]) || contains(":{", text.substr(at - 1, 1)))) ||
        (end < text.size() && is_word_character(text[end]));
    if (in_word) continue;
    text.replace(at, value.size(), variable);
    at += variable.size() - 1;
  }
  return text;
}

/// The instances of one template.
class Family {
 public:
  Family(std::vector<const KernelInstance*> members, Draft& draft, NamePool& names)
      : members_(std::move(members)), first_(*members_[0]), draft_(draft), names_(names) {}

  DraftKernel kernel(std::string name) {
    group_columns();
    for (Group& group : groups_) add_axis(group);
    DraftKernel kernel{std::move(name), first_.name, signature(), only()};
    Texts arguments = first_.arguments;
    for (const auto& [column, variable] : variables_) arguments[column] = '$' + variable;
    if (first_.is_template) kernel.entry += concat('<', join(arguments), '>');
    for (const KernelInstance* each : members_)
      kernel.globals.insert(each->globals.begin(), each->globals.end());
    return kernel;
  }

 private:
  /// Template arguments that vary together, and so are one axis.
  struct Group {
    std::vector<size_t> columns;
    /// For each member, the position of its value.
    std::vector<size_t> rows;
    DraftAxis axis = {};

    [[nodiscard]] size_t size() const { return std::ranges::max(rows) + 1; }
  };

  void group_columns() {
    std::uint64_t product = 1;
    for (size_t column = 0; column < first_.arguments.size(); ++column) {
      std::map<std::string, size_t> seen;
      std::vector<size_t> rows;
      rows.reserve(members_.size());
      for (const KernelInstance* each : members_)
        rows.push_back(seen.emplace(each->arguments[column], seen.size()).first->second);
      if (seen.size() == 1) continue;
      auto group = std::ranges::find(groups_, rows, &Group::rows);
      if (group == groups_.end()) {
        group = groups_.insert(group, {{}, rows});
        product = std::min(product * seen.size(), max_variants);
      }
      group->columns.push_back(column);
    }
    // Few of very many combinations are better listed one by one.
    if (product < max_variants / 10 || product < 4 * members_.size()) return;
    Group all;
    for (const Group& each : groups_)
      all.columns.insert(all.columns.end(), each.columns.begin(), each.columns.end());
    while (all.rows.size() < members_.size()) all.rows.push_back(all.rows.size());
    groups_ = {all};
  }

  [[nodiscard]] std::string column_name(size_t column) const {
    const Texts& known = first_.argument_names;
    return column < known.size() && !known[column].empty() ? identifier_like(known[column])
                                                           : concat("arg", column + 1);
  }

  /// With the names that it would like.
  [[nodiscard]] DraftAxis axis_for(const Group& group) const {
    DraftAxis axis{column_name(group.columns[0]), {}};
    for (const size_t column : group.columns) {
      Texts& texts = axis.variables.emplace_back(column_name(column), Texts(group.size())).second;
      for (size_t i = 0; i < members_.size(); ++i)
        texts[group.rows[i]] = members_[i]->arguments[column];
    }
    const Texts& leading = axis.variables[0].second;
    if (group.columns.size() == 1 && std::ranges::all_of(leading, is_plain_value))
      return {axis.name, leading};
    NamePool labels;
    for (const std::string& text : leading) axis.values.push_back(labels.take(label_for(text)));
    axis.name = axis.name == "T" ? "type" : axis.name + "_row";
    return axis;
  }

  /// Kernels share an axis that they would have alike.
  void add_axis(Group& group) {
    const DraftAxis wish = axis_for(group);
    const auto is_alike = [&](const DraftAxis& each) {
      const auto same_texts = [](const auto& a, const auto& b) { return a.second == b.second; };
      const auto is_taken = [&](const Group& other) { return other.axis.name == each.name; };
      return (each.name == wish.name || each.name.starts_with(wish.name + '_')) &&
             each.values == wish.values &&
             std::ranges::equal(each.variables, wish.variables, same_texts) &&
             std::ranges::none_of(groups_, is_taken);
    };
    if (const auto known = std::ranges::find_if(draft_.axes, is_alike);
        known != draft_.axes.end()) {
      group.axis = *known;
    } else {
      group.axis = wish;
      group.axis.name = names_.take(wish.name);
      for (auto& [name, texts] : group.axis.variables) name = names_.take(name);
      draft_.axes.push_back(group.axis);
    }
    for (size_t i = 0; i < group.columns.size(); ++i)
      variables_[group.columns[i]] =
          wish.variables.empty() ? group.axis.name : group.axis.variables[i].first;
  }

  [[nodiscard]] bool gives_every_type(const std::string& pattern, size_t parameter) const {
    return std::ranges::all_of(members_, [&](const KernelInstance* each) {
      std::string text = pattern;
      for (const auto& [column, name] : variables_)
        text = replace_all(std::move(text), concat("${", name, '}'), each->arguments[column]);
      return compact_type(text) == each->types[parameter];
    });
  }

  /// Only a member whose arguments differ from each other shows which is which, so several are
  /// tried.
  [[nodiscard]] std::optional<std::string> type_of(size_t parameter) const {
    constexpr size_t most_tries = 64;
    if (gives_every_type(first_.types[parameter], parameter)) return first_.types[parameter];
    std::vector<std::pair<size_t, std::string>> used;
    std::ranges::copy_if(variables_, std::back_inserter(used), [&](const auto& variable) {
      return std::ranges::all_of(members_, [&](const KernelInstance* each) {
        return contains(each->types[parameter], each->arguments[variable.first]);
      });
    });
    for (size_t i = 0; i < members_.size(); i += members_.size() / most_tries + 1) {
      const Texts& arguments = members_[i]->arguments;
      std::ranges::stable_sort(used, std::greater(),
                               [&](const auto& each) { return arguments[each.first].size(); });
      std::string pattern = members_[i]->types[parameter];
      for (const auto& [column, name] : used)
        pattern = with_variable(pattern, arguments[column], name);
      if (gives_every_type(pattern, parameter)) return pattern;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> signature() const {
    Texts parameters;
    for (size_t i = 0; i < first_.types.size(); ++i) {
      auto type = type_of(i);
      if (!type) return std::nullopt;
      for (const auto& [column, name] : variables_)
        type = replace_all(*type, concat("${", name, '}'), '$' + name);
      const std::string name = i < first_.parameter_names.size() ? first_.parameter_names[i] : "";
      // In the type of a pointer to a function or an array, the name would stand in the middle.
      const bool takes_name = !name.empty() && !type->ends_with(')') && !type->ends_with(']');
      parameters.push_back(takes_name ? concat(*type, ' ', name) : *type);
    }
    return concat("void(", join(parameters), ')');
  }

  /// Members that differ in the last axis alone share an item.
  [[nodiscard]] decltype(DraftKernel::only) only() const {
    size_t product = 1;
    for (const Group& group : groups_) product *= group.size();
    decltype(DraftKernel::only) items;
    for (size_t i = 0; i < members_.size() && product > members_.size(); ++i) {
      decltype(items)::value_type item;
      for (const Group& group : groups_)
        item.push_back({group.axis.name, {group.axis.values[group.rows[i]]}});
      const auto alike = std::ranges::find_if(items, [&](const auto& each) {
        return std::equal(item.begin(), item.end() - 1, each.begin());
      });
      alike == items.end() ? items.push_back(item)
                           : alike->back().second.push_back(item.back().second[0]);
    }
    return items;
  }

  std::vector<const KernelInstance*> members_;
  const KernelInstance& first_;
  Draft& draft_;
  NamePool& names_;
  std::vector<Group> groups_;
  /// For each template argument that varies.
  std::map<size_t, std::string> variables_;
};

/// Numbers by their value.
bool comes_before(const KernelInstance* a, const KernelInstance* b) {
  const auto key = [](const std::string& text) { return std::pair(parse_integer(text), text); };
  return std::ranges::lexicographical_compare(a->arguments, b->arguments, {}, key, key);
}

}  // namespace

std::string identifier_like(const std::string& text) {
  std::string words = text;
  std::ranges::replace_if(words, [](char c) { return !is_word_character(c); }, '_');
  const std::string name = join(split(words, '_'), "_");
  if (name.empty() || is_digit(name[0])) return 'v' + name;
  return enumerator_name(name);
}

Draft draft_of(const std::vector<KernelInstance>& instances) {
  std::vector<std::vector<const KernelInstance*>> families;
  for (const KernelInstance& instance : instances) {
    // Overloads stay apart.
    const auto takes_it = [&](const std::vector<const KernelInstance*>& family) {
      const KernelInstance& first = *family[0];
      const auto is_twin = [&](const KernelInstance* each) {
        return each->arguments == instance.arguments;
      };
      return first.name == instance.name && first.arguments.size() == instance.arguments.size() &&
             first.types.size() == instance.types.size() &&
             first.parameter_names == instance.parameter_names &&
             std::ranges::none_of(family, is_twin);
    };
    const auto family = std::ranges::find_if(families, takes_it);
    (family == families.end() ? families.emplace_back() : *family).push_back(&instance);
  }
  NamePool names({"arch", "package", "detail", "built_architectures"});
  Texts kernel_names;
  for (const auto& family : families) {
    const std::string& name = family[0]->name;
    kernel_names.push_back(names.take(identifier_like(name.substr(name.rfind(':') + 1))));
  }
  Draft draft;
  for (size_t i = 0; i < families.size(); ++i) {
    std::ranges::sort(families[i], comes_before);
    draft.kernels.push_back(Family(families[i], draft, names).kernel(kernel_names[i]));
  }
  return draft;
}

}  // namespace kernpack::compiler
