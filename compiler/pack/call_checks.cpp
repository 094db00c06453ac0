#include "pack/call_checks.hpp"

#include <algorithm>

#include "call/call_plan.hpp"
#include "call/numbers.hpp"
#include "plan/calls.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Equal for two lists of parameters that take the same bytes and the same arrays.
std::string outline_of(const EntryView& entry, const Tables<format::Parameter>& parameters) {
  return join(parameters, ", ", [&](const format::Parameter* each) {
    return concat(describe_parameter(*each), '@', each->offset(), ':', each->size(), '/',
                  each->record_size(), '{', outline_of(entry, entry.members(*each)), '}');
  });
}

class BuiltCallChecker {
 public:
  BuiltCallChecker(const Assembly& assembly, std::uint32_t kernel, Diagnostics& diagnostics)
      : assembly_(assembly),
        plan_(assembly.plan),
        spec_(plan_.manifest->kernels[kernel]),
        stored_(*assembly.file().index().kernels()->Get(kernel)),
        diagnostics_(diagnostics) {}

  void check() {
    const Axes& axes = plan_.manifest->axes;
    const AxisSet& own_axes = plan_.graph.parts[stored_.part()].axes;
    for (auto grid = plan_.grids.lower_bound({stored_.part()});
         grid != plan_.grids.end() && grid->first.part == stored_.part(); ++grid) {
      Values values(axes.all().size(), 0);
      do {
        const Place place = grid->second[axes.offset(own_axes, values)];
        if (place.unit != none) visit(place, plan_.architectures[grid->first.architecture], values);
        // Every other variant would say the same.
        if (diagnostics_.has_errors()) return;
      } while (axes.advance(own_axes, values));
    }
  }

 private:
  void visit(Place place, Architecture architecture, const Values& values) {
    const format::Details& details = assembly_.file().section(place.unit, architecture).details();
    entry_ = {&details, at(at(details.variants(), place.position)->entries(), stored_.member())};
    const std::string label =
        plan_.manifest->axes.describe(plan_.graph.parts[stored_.part()].axes, values);
    variant_ = label.empty() ? "" : concat(" (for ", label, ')');
    const std::uint32_t position =
        case_for(plan_.rules[stored_.part()].members[stored_.member()], values, architecture);
    CallSpec call = spec_.call_in(position);
    const bool is_triton = entry_.entry->specializations() != nullptr;
    if (is_triton) call.block = call.cluster = call.shared_memory = std::nullopt;
    require_geometry(spec_, call, is_triton, diagnostics_);
    check_parameters(call, values);
    if (diagnostics_.has_errors()) return;
    check_operands(call);
    const format::Call* const own =
        position != none ? at(stored_.cases(), position)->call() : nullptr;
    size_t needed = 0;
    auto sizes = free_sizes(stored_, own != nullptr ? *own : *stored_.call(), entry_, needed);
    for (const Expression* each : call.shape_expressions()) bind(*each, {entry_, values, sizes});
    sizes.resize(needed);
    for (const Expression* each : call.launch_expressions()) bind(*each, {entry_, values, sizes});
  }

  void check_parameters(const CallSpec& call, const Values& values) {
    std::vector<std::string> names;
    for (const format::Parameter* each : entry_.parameters())
      names.emplace_back(view(each->name()));
    if (entry_.entry->opaque()) {
      diagnostics_.error(call.at,
                         "a `call` needs the kernel's parameters, and this machine code "
                         "does not tell them. Give the kernel as PTX or LTO-IR");
    } else if (std::ranges::any_of(entry_.parameters(), [](const format::Parameter* each) {
                 return each->kind() == format::ValueKind::unknown;
               })) {
      diagnostics_.error(call.at, "a `call` needs the types of the parameters. Add a `signature`");
    } else if (!names_) {
      check_call_names(spec_, names_.emplace(names), diagnostics_);
    }
    // The variants that one request may come to must all take the same arguments.
    std::vector<std::uint32_t> key;
    for (const std::uint32_t axis : items(stored_.typed_axes())) key.push_back(values[axis]);
    const std::string outline = outline_of(entry_, entry_.parameters());
    const auto& [known, earlier] = outlines_.try_emplace(key, outline, variant_).first->second;
    if (known == outline && (!names_ || names == *names_)) return;
    diagnostics_.error(call.at,
                       concat("the variants of ", spec_.title(), " take other parameters", variant_,
                              " than elsewhere", earlier, ", and a `call` has one list of them"));
  }

  std::optional<Operand> find(const Text& name) {
    const auto operand = entry_.find(name.value);
    if (operand) return operand;
    const std::string owner = name.value.substr(0, name.value.rfind('.'));
    const auto outer = owner != name.value ? entry_.find(owner) : std::nullopt;
    std::vector<std::string> members;
    if (outer) {
      for (const format::Parameter* each : entry_.members(*outer->type))
        members.emplace_back(view(each->name()));
    }
    const std::string member = name.value.substr(name.value.rfind('.') + 1);
    diagnostics_.error(
        name.at, !members.empty() && !contains(member, "[")
                     ? unknown_name("member", member, concat("of '", owner, "'"), members)
                     : concat("cannot find '", name.value, "'", variant_,
                              ". Only the members of a struct that is passed by value and has no "
                              "bit-fields can be named, and an array needs each index"));
    return std::nullopt;
  }

  void check_operands(const CallSpec& call) {
    for (const ArraySpec& array : call.arrays) {
      const auto operand = find(array.name);
      if (!operand) continue;
      if (operand->type->kind() != format::ValueKind::pointer)
        diagnostics_.error(array.name.at,
                           concat("'", array.name.value, "' is no pointer", variant_));
      for (const Text& name : call.returns.value_or(std::vector<Text>())) {
        if (name == array.name && operand->type->constant())
          diagnostics_.error(name.at, concat("'", name.value, "' is const, so it is no result"));
      }
    }
    for (const DefaultSpec& each : call.defaults) {
      const auto operand = find(each.name);
      if (!operand) continue;
      const format::Parameter& type = *operand->type;
      if (is_integer(type) ? each.integer && fits(*each.integer, type) : is_real(type)) continue;
      diagnostics_.error(each.name.at, concat(each.text, " is no value for '",
                                              describe_parameter(type), "'", variant_));
    }
  }

  void bind(const Expression& expression, const NameScope& scope) {
    bool asks_the_device = false;
    for (const Expression::Name& name : expression.names) {
      asks_the_device |= name.text == multiprocessors_name || name.text == max_shared_memory_name;
      if (root_of(name.text) != name.text && !find({name.text, expression.text.at})) return;
    }
    const std::string bytes = serialise(table_of(expression));
    try {
      const Formula formula(*flatbuffers::GetRoot<format::Expression>(bytes.data()), scope);
      if (formula.arguments_needed() == 0 && !asks_the_device) formula(nullptr);
    } catch (const Error& error) {
      diagnostics_.error(expression.text.at, error.cause() + variant_);
    }
  }

  const Assembly& assembly_;
  const Plan& plan_;
  const PartSpec& spec_;
  const format::Kernel& stored_;
  Diagnostics& diagnostics_;
  /// Of the variant that is being visited.
  EntryView entry_;
  std::string variant_;
  std::optional<std::vector<std::string>> names_;
  /// For the values of the typed axes: the parameters, and the first variant that has them.
  std::map<std::vector<std::uint32_t>, std::pair<std::string, std::string>> outlines_;
};

}  // namespace

void check_built_calls(const Assembly& assembly, Diagnostics& diagnostics) {
  const std::vector<PartSpec>& kernels = assembly.plan.manifest->kernels;
  for (std::uint32_t kernel = 0; kernel < kernels.size(); ++kernel) {
    if (kernels[kernel].definition.call) BuiltCallChecker(assembly, kernel, diagnostics).check();
  }
  diagnostics.throw_if_errors();
}

}  // namespace kernpack::compiler
