// Making a CallPlan, and its messages. choice.cpp has what each call runs.
#include "call/call_plan.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "call/candidates.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

/// Triton's code runs on its own family of devices alone, whatever its architecture serves.
bool is_for_another_device(const Recipe& recipe, const EntryView& entry, Capability device) {
  const format::Target* const own = recipe.ingredients[0].piece->cubin_architecture();
  return entry.entry->specializations() != nullptr && own != nullptr &&
         !architecture_of(*own).runs_on(device);
}

/// False if the node asks for anything else.
bool add_low_bits(const Formula::Node* nodes, Formula::Node node, std::vector<Formula::Node>& all) {
  if (node.operation == format::Operation::logical_and)
    return add_low_bits(nodes, nodes[node.operands[0]], all) &&
           add_low_bits(nodes, nodes[node.operands[1]], all);
  const std::uint32_t multiple = node.multiple;
  node = nodes[node.operands[2]];
  node.multiple = multiple;
  all.push_back(node);
  return multiple != 0 && multiple <= 256 && node.size != 0;
}

}  // namespace

std::uint64_t ArrayPlan::bytes(Addresses arguments, size_t count) const {
  std::uint64_t elements = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    const Formula& step = strides.empty() ? shape[i] : strides[i];
    if (std::max(shape[i].arguments_needed(), step.arguments_needed()) > count) return 0;
    const std::int64_t length = shape[i](arguments);
    const std::int64_t stride = step(arguments);
    if (length <= 0 || stride < 0) return 0;
    elements = strides.empty() ? elements * length
                               : elements + static_cast<std::uint64_t>(length - 1) * stride;
  }
  return elements * element_bytes(*operand.type);
}

std::vector<std::string_view> free_sizes(const format::Kernel& kernel, const format::Call& call,
                                         const EntryView& entry, size_t& needed) {
  std::vector<std::string_view> sizes;
  const auto add = [&](std::string_view name) {
    if (is_identifier(name) && !entry.find(name) && entry.constant(name) == nullptr &&
        name != multiprocessors_name && name != max_shared_memory_name &&
        std::ranges::find(sizes, name) == sizes.end())
      sizes.push_back(name);
  };
  for (const flatbuffers::String* name : items(kernel.call_sizes())) add(view(name));
  needed = sizes.size();
  for (const format::Array* array : items(call.arrays())) {
    for (const auto* list : {array->shape(), array->strides()}) {
      for (const format::Expression* each : items(list)) {
        if (each->steps()->size() == 1 && each->names() != nullptr)
          add(view(at(each->names(), 0)->text()));
      }
    }
  }
  return sizes;
}

CallPlan::CallPlan(const PackageFile& file, const Request& request, const DeviceLimits& device)
    : index_(file.index()), kernel_(request.kernel), max_shared_memory_(device.max_shared_memory) {
  bool takes_any = false;
  const VisitCandidate add = [&](const Recipe& recipe, const format::Call& own, bool is_default) {
    const NameScope scope{entry_of(index_, recipe), recipe.values, sizes, device};
    if (!takes_any && is_for_another_device(recipe, scope.entry, device.capability)) return true;
    if (candidates.empty()) {
      add_arrays(own, scope);
      Values fixed = recipe.values;
      for (const format::Chosen* each : items(own.choose()))
        fixed.at(each->axis()) = request.given[each->axis()];
      title = title_of(index_, kernel_, fixed);
    } else if (own.interface() != call().interface()) {
      return true;
    }
    // Formulas read the arguments where their own variant has them.
    if (!std::ranges::equal(entry.parameters(), scope.entry.parameters(), {},
                            &format::Parameter::size, &format::Parameter::size))
      throw_inconsistent();
    Candidate& added = candidates.emplace_back();
    added.architecture = recipe.architecture;
    added.values = recipe.values;
    added.call = &own;
    added.is_default = is_default;
    add_formulas(own.requirements(), scope, added.requirements);
    add_formulas(scope.entry.entry->requirements(), scope, added.requirements);
    for (const Formula& each : added.requirements)
      added.has_only_low_bits &=
          add_low_bits(each.nodes().data(), each.nodes().back(), added.low_bits);
    add_formulas(own.grid(), scope, added.grid);
    added.specializations = specializations_of(scope);
    if (added.specializations.empty()) {
      add_formulas(own.block(), scope, added.block);
      add_formulas(own.cluster(), scope, added.cluster);
      if (own.shared_memory() != nullptr)
        added.shared_memory.emplace_back(*own.shared_memory(), scope);
    }
    for (const Formulas* list : added.launch_formulas()) {
      for (const Formula& each : *list) {
        if (each.arguments_needed() > arguments_passed()) throw_inconsistent();
      }
    }
    identify(added, recipe);
    return true;
  };
  for_each_candidate(file, request, device.capability, add);
  // Then loading one tells why it cannot run.
  takes_any = candidates.empty();
  if (takes_any) for_each_candidate(file, request, device.capability, add);
  const auto serves = [&](Architecture each) { return each.serves(device.capability); };
  has_fallback_ = std::ranges::count_if(architectures_of(index_, kernel_), serves) > 1;
}

size_t CallPlan::first_for(Architecture architecture, size_t after) const {
  for (size_t i = after + 1; i < candidates.size(); ++i) {
    if (candidates[i].architecture == architecture) return i;
  }
  refuse(concat("only its code for sm_", architecture.name(),
                " can run here, and that takes other `arrays`, `returns` or `defaults`"));
}

Request request_for(const PackageFile& file, Request call, const Candidate& candidate) {
  const std::vector<Architecture> built = architectures_of(file.index(), call.kernel);
  call.is_call = false;
  call.given = candidate.values;
  call.skipped = std::ranges::find(built, candidate.architecture) - built.begin();
  return call;
}

void CallPlan::add_arrays(const format::Call& call, const NameScope& scope) {
  entry = scope.entry;
  sizes = free_sizes(*at(index_.kernels(), kernel_), call, entry, sizes_needed);
  for (const format::Array* stored : items(call.arrays())) {
    const auto operand = entry.find(view(stored->name()));
    if (!operand || operand->type->kind() != format::ValueKind::pointer ||
        operand->type->size() != sizeof(void*))
      throw_inconsistent();
    ArrayPlan& array = arrays.emplace_back();
    array.stored = stored;
    array.operand = *operand;
    add_formulas(stored->shape(), scope, array.shape);
    add_formulas(stored->strides(), scope, array.strides);
    if (!array.strides.empty() && array.strides.size() != array.shape.size()) throw_inconsistent();
    for (const Formula& size : array.shape) {
      const auto text = [](const Formula& each) { return view(each.expression().text()); };
      if (size.arguments_needed() <= arguments_passed() &&
          std::ranges::count(known_sizes_, text(size), text) == 0)
        known_sizes_.emplace_back(size.expression(), scope);
    }
  }
}

void CallPlan::check_each_array(Addresses arguments) const {
  const size_t passed = arguments_passed();
  for (const ArrayPlan& array : arrays) {
    const bool is_null = array.is_null(arguments);
    if (is_null && array.stored->optional()) continue;
    bool may_be_empty = false;
    for (const Formula& size : array.shape) {
      const std::int64_t value = size.arguments_needed() <= passed ? size(arguments) : 0;
      if (value < 0) refuse_range("a size", size, arguments);
      may_be_empty |= value == 0;
    }
    if (is_null && !may_be_empty)
      refuse(concat("'", view(array.stored->name()), "' is null, and is not optional"));
  }
}

std::string CallPlan::describe_losers(size_t first, size_t end, Addresses arguments) const {
  constexpr int most_lines = 8;
  std::string text;
  int lines = 0;
  for (size_t i = first; i < end && lines < most_lines; ++i) {
    const Formula* const unmet = first_false(candidates[i].requirements, arguments);
    if (unmet == nullptr) continue;
    const std::string line = concat("\n  ", unmet->describe(arguments), " is false");
    if (contains(text, line)) continue;
    text += line;
    ++lines;
  }
  return text;
}

std::string CallPlan::reason(size_t chosen, Addresses arguments) const {
  size_t first = 0;
  while (candidates[first].architecture != candidates[chosen].architecture) ++first;
  const size_t usual = first_fit(first, arguments);
  std::string table = describe_table(usual, chosen, arguments);
  if (usual != chosen) return table;
  const std::string losers = describe_losers(0, chosen, arguments);
  const char* const rank = candidates.size() == 1 ? "the only variant"
                           : (candidates[chosen].is_default && chosen == 0) || !table.empty()
                               ? "the default"
                               : "the first that meets `requires`";
  return concat(rank, table.empty() ? "" : "; ", table, losers.empty() ? "" : "; before it",
                losers);
}

void CallPlan::refuse_all(size_t first, Addresses arguments) const {
  refuse(concat("no variant meets its `requires`",
                describe_losers(first, candidates.size(), arguments)));
}

void CallPlan::refuse_range(const char* what, const Formula& formula, Addresses arguments) const {
  refuse(concat(what, " cannot be ", formula(arguments), ", which comes from ",
                formula.describe(arguments)));
}

void CallPlan::refuse(std::string_view cause) const {
  throw_error(ErrorCode::invalid_argument,
              concat("cannot call ", describe_kernel(index_, kernel_), ": ", cause));
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
