#include "facts/address_flow.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using ItemKind = PtxItem::Kind;

/// What a register may point to. Null stands for anything that came from outside.
using Targets = std::set<const PtxItem*>;

bool is_device_memory(const PtxItem* item) {
  return item != nullptr && (item->space == ".global" || item->space == ".const");
}

bool is_function(const PtxItem* item) {
  return item != nullptr && item->kind == ItemKind::function;
}

CallShape shape_of(const PtxItem& function) {
  return {function.result_size != 0, static_cast<std::uint32_t>(function.parameter_sizes.size())};
}

/// Applies every instruction, in no order, until no register gains a target.
class Solver {
 public:
  explicit Solver(const PtxModule& module) : module_(module) {}

  void add(const PtxItem& item, const PtxFunction& code) {
    frames_[&item] = {&code, std::vector<Targets>(code.names)};
  }

  Flow solve(const Names& roots) {
    for (const std::string_view name : roots) {
      const PtxItem* const root = module_.find(name);
      if (root == nullptr) continue;
      if (root->kind == ItemKind::variable) escape(contents(*root));
      open(root);
    }
    while (std::exchange(changed_, false)) {
      for (auto& [item, frame] : frames_) {
        frame_ = &frame;
        for (const PtxInstruction& instruction : frame.code->instructions) apply(instruction);
        if (!frame.open) continue;
        for (const std::uint32_t result : frame.code->results) escape(frame.targets[result]);
      }
    }
    return std::move(flow_);
  }

 private:
  struct Frame {
    const PtxFunction* code = nullptr;
    std::vector<Targets> targets;
    /// Code that is not followed may call it.
    bool open = false;
  };

  void grow(Targets& targets, const Targets& more) {
    for (const PtxItem* item : more) changed_ |= targets.insert(item).second;
  }

  void open(const PtxItem* function) {
    const auto frame = frames_.find(function);
    if (frame == frames_.end() || std::exchange(frame->second.open, true)) return;
    changed_ = true;
    for (const std::uint32_t parameter : frame->second.code->parameters)
      frame->second.targets[parameter].insert(nullptr);
  }

  void take(const PtxItem* item) {
    if (!is_function(item)) return;
    flow_.code.taken.insert(shape_of(*item));
    open(item);
  }

  Targets contents(const PtxItem& variable) {
    Targets held;
    for (const std::string_view name : variable.references) held.insert(module_.find(name));
    for (const PtxItem* item : held) take(item);
    return held;
  }

  void escape(const Targets& targets) {
    for (const PtxItem* item : targets) {
      if (is_function(item)) flow_.code.given.insert(shape_of(*item));
      if (!is_device_memory(item) || std::exchange(flow_.variables[item].escapes, true)) continue;
      escape(contents(*item));
    }
  }

  Targets value(const PtxOperand& operand) {
    Targets all;
    for (const PtxName& name : operand.names) {
      take(name.item);
      if (name.item != nullptr) all.insert(name.item);
      if (name.item == nullptr) all.merge(Targets(frame_->targets[name.number]));
    }
    return all;
  }

  void assign(const PtxOperand& operand, const Targets& targets) {
    for (const PtxName& name : operand.names) {
      if (name.item == nullptr) grow(frame_->targets[name.number], targets);
    }
  }

  /// Gives what the memory at the address may hold.
  Targets touch(const PtxOperand& address, bool reads, bool writes) {
    Targets held;
    const Targets targets = value(address);
    for (const PtxItem* item : targets) {
      if (item == nullptr || item->references.empty()) held.insert(nullptr);
      if (!is_device_memory(item)) continue;
      flow_.variables[item].read |= reads;
      flow_.variables[item].written |= writes;
      held.merge(contents(*item));
    }
    return targets.empty() ? Targets{nullptr} : held;
  }

  void apply(const PtxInstruction& instruction) {
    const std::string_view operation = instruction.operation;
    const std::string_view base = operation.substr(0, operation.find('.'));
    const auto& operands = instruction.operands;
    if (base == "call") return call(operands);
    const bool parameter = contains(operation, ".param") && (base == "ld" || base == "st");
    if (!parameter && std::ranges::any_of(operands, &PtxOperand::is_address)) {
      return access(operation, base, operands);
    }
    if (base == "setp" || base == "isspacep") return;
    for (size_t i = 1; i < operands.size(); ++i) {
      const Targets targets = value(operands[i]);
      assign(operands[0], targets);
      // A struct parameter whose address is taken is then read like any other memory.
      if (!parameter && is_parameter(operands[i])) escape(targets);
    }
  }

  [[nodiscard]] bool is_parameter(const PtxOperand& operand) const {
    return std::ranges::any_of(operand.names, [&](const PtxName& name) {
      return name.item == nullptr && std::ranges::count(frame_->code->parameters, name.number) > 0;
    });
  }

  /// An instruction that is not known to load may also store, through its first address.
  void access(std::string_view operation, std::string_view base,
              const std::vector<PtxOperand>& operands) {
    const bool loads = base == "ld" || base == "ldu" || base == "tex" || base == "tld4" ||
                       contains(operation, "prefetch") || contains(operation, ".load");
    const bool stores = base == "st" || contains(operation, ".store");
    const bool wide = contains(operation, "64") || contains(operation, ".b128");
    bool first = true;
    for (const PtxOperand& operand : operands) {
      if (operand.is_address) {
        const Targets held = touch(operand, !stores, !loads && first);
        if (wide && !operands[0].is_address) assign(operands[0], held);
        if (!first) escape(held);
        first = false;
      } else if (!first) {
        escape(value(operand));
      }
    }
  }

  void call(const std::vector<PtxOperand>& operands) {
    const PtxOperand none;
    const size_t callee = operands[0].is_list ? 1 : 0;
    if (callee >= operands.size() || operands[callee].names.empty()) return;
    const PtxOperand& results = callee == 1 ? operands[0] : none;
    const PtxOperand& arguments = callee + 1 < operands.size() ? operands[callee + 1] : none;
    const PtxItem* const named = operands[callee].names[0].item;
    if (const auto frame = frames_.find(named); frame != frames_.end()) {
      Frame& inner = frame->second;
      const auto& parameters = inner.code->parameters;
      for (size_t i = 0; i < std::min(parameters.size(), arguments.names.size()); ++i)
        grow(inner.targets[parameters[i]], value({{arguments.names[i]}}));
      for (const std::uint32_t result : inner.code->results)
        assign(results, Targets(inner.targets[result]));
      return;
    }
    escape(value(arguments));
    assign(results, {nullptr});
    if (named == nullptr && value(operands[callee]).contains(nullptr)) {
      flow_.code.called.insert(
          {!results.names.empty(), static_cast<std::uint32_t>(arguments.names.size())});
    }
  }

  const PtxModule& module_;
  std::map<const PtxItem*, Frame> frames_;
  Frame* frame_ = nullptr;
  bool changed_ = true;
  Flow flow_;
};

}  // namespace

void CodeAddresses::merge(const CodeAddresses& other) {
  taken.insert(other.taken.begin(), other.taken.end());
  given.insert(other.given.begin(), other.given.end());
  called.insert(other.called.begin(), other.called.end());
}

Flow AddressFlow::from(const Names& roots) {
  std::vector<const PtxItem*> code;
  bool has_addresses = false;
  for (const std::string_view name : module_.reach(roots)) {
    const PtxItem* const item = module_.find(name);
    has_addresses |= is_device_memory(item) || is_function(item) || contains(item->body, "call");
    if (item->kind != ItemKind::variable && item->defined()) code.push_back(item);
  }
  if (!has_addresses) return {};
  Solver solver(module_);
  for (const PtxItem* item : code) {
    auto known = functions_.find(item);
    if (known == functions_.end())
      known = functions_.emplace(item, read_function(module_, *item)).first;
    solver.add(*item, known->second);
  }
  return solver.solve(roots);
}

}  // namespace kernpack::compiler
