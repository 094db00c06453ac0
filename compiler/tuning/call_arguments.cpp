#include "tuning/call_arguments.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "base/text.hpp"
#include "call/numbers.hpp"

namespace kernpack::compiler {

using namespace detail;

std::optional<Formula::Node> argument_named(const CallPlan& plan, std::string_view name) {
  if (const auto operand = plan.entry.find(name)) {
    const format::Parameter& type = *operand->type;
    if ((!is_integer(type) && type.kind() != format::ValueKind::pointer) || type.size() > 8 ||
        !std::has_single_bit(type.size()))
      return std::nullopt;
  } else if (std::ranges::count(plan.sizes, name) == 0) {
    return std::nullopt;
  }
  std::uint32_t element = 0;
  return node_named(name, {plan.entry, plan.candidates[0].values, plan.sizes}, element);
}

std::vector<std::string> integers_read(const CallPlan& plan, const Formulas& formulas) {
  std::vector<std::string> names;
  for (const Formula& formula : formulas) {
    for (const format::Name* each : items(formula.expression().names())) {
      const auto node = each->axis() < 0 ? argument_named(plan, view(each->text())) : std::nullopt;
      if (node && !node->is_pointer) names.emplace_back(view(each->text()));
    }
  }
  return names;
}

CallArguments::CallArguments(const CallPlan& plan) : plan_(&plan) {
  for (const format::Parameter* each : plan.entry.parameters())
    bytes_.emplace_back(each->size(), '\0');
  bytes_.resize(bytes_.size() + plan.sizes.size(), std::string(sizeof(std::int64_t), '\0'));
  for (const format::Default* each : items(plan.call().defaults())) {
    if (each->whole() && argument_named(plan, view(each->name())))
      set(each->name()->str(), each->integer());
  }
}

void CallArguments::set(const std::string& name, std::int64_t value) {
  const auto node = argument_named(*plan_, name);
  if (!node) {
    std::vector<std::string> valid(plan_->sizes.begin(), plan_->sizes.end());
    for (const format::Parameter* each : plan_->entry.parameters()) {
      if (is_integer(*each)) valid.push_back(each->name()->str());
    }
    plan_->refuse(unknown_name("size", name, "", valid));
  }
  if (const auto operand = plan_->entry.find(name); operand && !fits(value, *operand->type))
    plan_->refuse(concat(value, " does not fit '", describe_parameter(*operand->type), "'"));
  std::memcpy(&bytes_[node->argument][node->value], &value, node->size);
  given_.insert(name);
}

void CallArguments::set_bytes(const std::vector<std::string>& first) {
  const auto size = &std::string::size;
  if (first.size() < plan_->arguments_passed() || first.size() > bytes_.size() ||
      !std::ranges::equal(first, std::span(bytes_).first(first.size()), {}, size, size))
    plan_->refuse("it took other parameters when it was recorded. Record it again");
  std::ranges::copy(first, bytes_.begin());
  whole_ = first.size();
}

void CallArguments::set_bits(const Operand& operand, std::uint64_t bits) {
  std::memcpy(&bytes_[operand.argument][operand.offset], &bits,
              std::min<size_t>(operand.type->size(), sizeof bits));
}

bool CallArguments::has(std::string_view name) const {
  const auto node = argument_named(*plan_, name);
  return node && (node->argument < whole_ || given_.contains(name));
}

std::int64_t CallArguments::get(std::string_view name) const {
  return read_integer(argument_named(*plan_, name).value(), addresses().data());
}

void CallArguments::require(std::string_view name) const {
  if (!has(name)) plan_->refuse(concat("it needs --size ", name, "=N"));
}

void CallArguments::require(const Formulas& formulas) const {
  for (const std::string& name : integers_read(*plan_, formulas)) require(name);
}

std::vector<const void*> CallArguments::addresses() const {
  std::vector<const void*> all(bytes_.size());
  std::ranges::transform(bytes_, all.begin(), [](const std::string& each) { return each.data(); });
  return all;
}

}  // namespace kernpack::compiler
