#include "tuning/problem.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "measure/elements.hpp"
#include "tuning/call_arguments.hpp"
#include "tuning/decimals.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

class ProblemMaker {
 public:
  ProblemMaker(const Space& space, const RecordedCall* recorded, const Method& method)
      : space_(space), plan_(space.plan), recorded_(recorded), method_(method), arguments_(plan_) {}

  std::optional<Problem> make(const Sizes& given) {
    if (recorded_ != nullptr) arguments_.set_bytes(recorded_->arguments);
    for (const auto& [name, value] : given) arguments_.set(name, value);
    for (const ArrayPlan& array : plan_.arrays) complete(array);
    for (const Candidate& candidate : plan_.candidates) {
      for (const Formulas* list : candidate.launch_formulas()) note_integers(*list);
    }
    for (std::uint32_t i = 0; i < plan_.entry.parameters().size(); ++i) {
      const format::Parameter* const type = plan_.entry.parameters().Get(i);
      if (is_integer(*type)) note_integer(std::string(view(type->name())));
      complete({i, 0, type}, std::string(view(type->name())));
    }
    for (const auto& [name, value] : given) {
      if (!argument_named(plan_, name).value().is_pointer) note_integer(name);
    }
    set_real_defaults();

    const std::vector<const void*> addresses = arguments_.addresses();
    plan_.check_arrays(addresses.data());
    Problem problem{sizes(), setup(), space_.usable(addresses.data()), {}};
    if (is_empty(plan_.geometry(plan_.candidates[problem.usable[0]], addresses.data()).grid))
      return std::nullopt;
    problem.method = describe_method(problem.setup);
    return problem;
  }

 private:
  static std::string name_of(const ArrayPlan& array) { return array.stored->name()->str(); }

  std::int64_t value_of(const Formula& formula) const {
    return formula(arguments_.addresses().data());
  }

  void note_integer(const std::string& name) {
    if (!integers_.insert(name).second) return;
    arguments_.require(name);
  }

  void note_integers(const Formulas& formulas) {
    for (const std::string& name : integers_read(plan_, formulas)) note_integer(name);
  }

  /// Gives it an alignment, and its strides the values that leave no gaps.
  void complete(const ArrayPlan& array) {
    const std::string name = name_of(array);
    const std::uintptr_t address = arguments_.has(name) ? arguments_.get(name) : full_alignment;
    arguments_.set(name, static_cast<std::int64_t>(alignment_of(address)));
    note_integers(array.shape);
    std::vector<size_t> open;
    std::int64_t extent = 1;
    const auto cover = [&](size_t i) {
      std::int64_t end = 0;
      if (__builtin_mul_overflow(value_of(array.strides[i]), value_of(array.shape[i]), &end))
        plan_.refuse(concat("'", name, "' is too large"));
      extent = std::max(extent, end);
    };
    for (size_t i = array.strides.size(); i-- > 0;) {
      const Formula& stride = array.strides[i];
      if (stride.is_name() && !arguments_.has(view(stride.expression().text()))) {
        open.push_back(i);
      } else {
        cover(i);
      }
    }
    for (const size_t i : open) {
      arguments_.set(array.strides[i].expression().text()->str(), extent);
      cover(i);
    }
    note_integers(array.strides);
  }

  /// A parameter, and all that lies in it.
  void complete(const Operand& operand, const std::string& name) {
    const format::Parameter& type = *operand.type;
    std::uint32_t count = 1;
    for (const std::uint32_t length : items(type.lengths())) count *= length;
    for (std::uint32_t i = 0; i < count; ++i) {
      const Operand each{operand.argument, operand.offset + i * type.size(), &type};
      if (size_t{each.offset} + type.size() > arguments_.bytes()[each.argument].size())
        throw_inconsistent();
      if (type.kind() == format::ValueKind::pointer) {
        check_pointer(each, name);
      } else if (is_real(type)) {
        if (recorded_ == nullptr) arguments_.set_bits(each, bits_near(1, number_of(type).value()));
      } else {
        for (const format::Parameter* member : plan_.entry.members(type)) {
          complete({each.argument, each.offset + member->offset(), member},
                   concat(name, '.', view(member->name())));
        }
      }
    }
  }

  /// Nobody knows how much memory lies behind a pointer that is no array. Members may be left out
  /// of a call, and are then null.
  void check_pointer(const Operand& pointer, const std::string& name) const {
    const auto is_it = [&](const ArrayPlan& array) {
      return array.operand.argument == pointer.argument && array.operand.offset == pointer.offset;
    };
    if (std::ranges::any_of(plan_.arrays, is_it)) return;
    const std::string value =
        arguments_.bytes()[pointer.argument].substr(pointer.offset, pointer.type->size());
    if (value == std::string(value.size(), '\0') && (contains(name, ".") || arguments_.has(name)))
      return;
    plan_.refuse(concat("'", name,
                        "' is a pointer without a shape. Add it to `arrays`, or make it ",
                        "null with --size ", name, "=0"));
  }

  void set_real_defaults() {
    if (recorded_ != nullptr) return;
    for (const format::Default* each : items(plan_.call().defaults())) {
      const Operand operand = plan_.entry.find(view(each->name())).value();
      if (is_real(*operand.type))
        arguments_.set_bits(operand, bits_near(each->real(), number_of(*operand.type).value()));
    }
  }

  /// In the order of the arguments.
  [[nodiscard]] Sizes sizes() const {
    Sizes all;
    for (const std::string& name : integers_) all.emplace_back(name, arguments_.get(name));
    for (const ArrayPlan& array : plan_.arrays) {
      const std::int64_t alignment = arguments_.get(name_of(array));
      if (alignment != full_alignment) all.emplace_back(name_of(array), alignment);
    }
    std::ranges::sort(all, {}, [&](const auto& each) {
      const Formula::Node node = argument_named(plan_, each.first).value();
      return std::tuple(node.is_pointer, node.argument, node.value);
    });
    return all;
  }

  [[nodiscard]] ArraySetup setup_of(const ArrayPlan& array, std::int64_t shortest) const {
    const std::string name = name_of(array);
    const format::Parameter& type = *array.operand.type;
    const auto stated = method_.dtypes.find(name);
    const bool is_stated = stated != method_.dtypes.end();
    const auto element = is_stated ? stated->second : numbers_in(type);
    if (!element) {
      plan_.refuse(concat("nothing tells what numbers '", describe_parameter(type),
                          "' points to. Name them, as in --dtype ", name, "=float16"));
    }
    const std::uint64_t width = element->bits / 8U;
    const bool is_untyped = type.element() == format::ValueKind::nothing;
    long double most = is_untyped ? width : element_bytes(type);
    for (size_t i = 0; i < array.shape.size() && array.strides.empty(); ++i)
      most *= static_cast<long double>(value_of(array.shape[i]));
    if (most > 1e15) plan_.refuse(concat("'", name, "' is too large"));
    for (const Formula& stride : array.strides) {
      if (value_of(stride) < 0) plan_.refuse(concat("'", name, "' has a negative stride"));
    }
    const std::vector<const void*> addresses = arguments_.addresses();
    const std::uint64_t bytes =
        array.bytes(addresses.data(), addresses.size()) * (is_untyped ? width : 1);
    const auto alignment = static_cast<std::uint32_t>(arguments_.get(name));
    if (alignment < width || bytes % width != 0 || element_bytes(type) == 0)
      plan_.refuse(concat("'", name, "' cannot hold ", element->name(), " at these sizes"));
    const std::string data =
        recorded_ != nullptr ? concat(recorded_->stem, '.', name, ".data") : "";
    const auto status = file_status(data);
    return {.name = name,
            .argument = array.operand.argument,
            .offset = array.operand.offset,
            .bytes = bytes,
            .misalignment = static_cast<std::uint32_t>(alignment % full_alignment),
            .element = *element,
            .is_written = !type.constant(),
            .is_returned = std::ranges::count(strings_of(plan_.call().returns()), name) > 0,
            .is_scratch = std::ranges::count(method_.scratch, name) > 0,
            .tolerance =
                is_floating(*element) ? method_.tolerance.value_or(usual_tolerance(*element)) : 0,
            .integer_limit = shortest,
            .data_file = status && status->size == bytes ? data : ""};
  }

  [[nodiscard]] Setup setup() const {
    std::int64_t shortest = 100;
    for (const ArrayPlan& array : plan_.arrays) {
      for (const Formula& length : array.shape)
        shortest = std::clamp<std::int64_t>(value_of(length), 1, shortest);
    }
    Setup made{.kernel = at(space_.file.index().kernels(), space_.request.kernel)->name()->str(),
               .arguments = arguments_.bytes(),
               .parameters = plan_.entry.parameters().size(),
               .cold_l2 = method_.cold_l2};
    made.arguments.resize(plan_.arguments_passed());
    for (const ArrayPlan& array : plan_.arrays) {
      if (arguments_.get(name_of(array)) != 0) made.arrays.push_back(setup_of(array, shortest));
    }
    return made;
  }

  static std::string describe_method(const Setup& setup) {
    std::set<double> tolerances;
    std::string rest;
    for (const ArraySetup& array : setup.arrays) {
      if (array.is_scratch) rest += " scratch=" + array.name;
      if (!array.data_file.empty()) rest += " recorded=" + array.name;
      if (array.is_written && !array.is_scratch) tolerances.insert(array.tolerance);
    }
    return concat("l2=", setup.cold_l2 ? "cold" : "warm",
                  " tolerance=", join(tolerances, ",", rounded_decimal), rest);
  }

  const Space& space_;
  const CallPlan& plan_;
  const RecordedCall* recorded_;
  const Method& method_;
  CallArguments arguments_;
  std::set<std::string> integers_;
};

double distance_between(const Sizes& a, const Sizes& b) {
  const auto scaled = [](std::int64_t value) { return std::asinh(static_cast<double>(value)); };
  double sum = a.size() == b.size() ? 0 : 1;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    sum += a[i].first == b[i].first ? std::abs(scaled(a[i].second) - scaled(b[i].second)) : 1;
  return sum;
}

}  // namespace

std::optional<Problem> make_problem(const Space& space, const Sizes& given,
                                    const RecordedCall* recorded, const Method& method) {
  return ProblemMaker(space, recorded, method).make(given);
}

void thin_out(std::vector<Problem>& problems, size_t most) {
  std::ranges::stable_sort(problems, {}, &Problem::sizes);
  if (problems.size() <= most) return;
  std::vector<double> nearest(problems.size(), INFINITY);
  std::set<size_t> kept;
  while (kept.size() < most) {
    const size_t next = std::ranges::max_element(nearest) - nearest.begin();
    if (nearest[next] < 0) break;
    kept.insert(next);
    for (size_t i = 0; i < problems.size(); ++i) {
      nearest[i] =
          problems[i].sizes == problems[next].sizes
              ? -1
              : std::min(nearest[i], distance_between(problems[i].sizes, problems[next].sizes));
    }
  }
  std::vector<Problem> rest;
  rest.reserve(kept.size());
  for (const size_t i : kept) rest.push_back(std::move(problems[i]));
  problems = std::move(rest);
}

}  // namespace kernpack::compiler
