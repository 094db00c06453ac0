#include "generate/typed_call.hpp"

#include <algorithm>
#include <cmath>

#include "facts/c_tokens.hpp"
#include "generate/kernel_template.hpp"
#include "generate/stored_calls.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::string literal_of(const format::Default& value) {
  if (value.whole()) return concat(value.integer());
  if (std::isfinite(value.real())) {
    const std::string_view text = view(value.text());
    if (text.find_first_not_of("0123456789.e+-") != std::string_view::npos) throw_inconsistent();
    return concat(text, text.find_first_of(".e") == std::string_view::npos ? ".0" : "");
  }
  return concat(value.real() < 0 ? "-" : "", "std::numeric_limits<double>::",
                std::isnan(value.real()) ? "quiet_NaN()" : "infinity()");
}

class CallWriter {
 public:
  CallWriter(const KernelTemplate& own, std::vector<std::string> names)
      : own_(own), call_(*own.kernel.call()), names_(std::move(names)) {
    for (size_t i = 0; i < names_.size(); ++i)
      declarations_.push_back(concat("kernpack::detail::ArgumentOf", types_at(i), ' ', spelled(i)));
    if (own.has_plain_signature()) deduce();
    for (const flatbuffers::String* size : items(own.kernel.call_sizes())) {
      if (std::ranges::count(names_, view(size)) > 0) continue;
      if (!is_identifier(view(size))) throw_inconsistent();
      names_.push_back(size->str());
      declarations_.push_back("kernpack::detail::Fitted<long long> " + spelled(names_.size() - 1));
    }
    add_defaults();
  }

  [[nodiscard]] std::string write() const {
    // An overload that is tried in vain deduces any type at all, which the traits would refuse.
    const std::string types = own_.has_plain_signature()
                                  ? concat("kernpack::TypedKernel<", own_.signature_for({}), '>')
                                  : launcher();
    const AxisSet chosen = chosen_axes(own_.kernel);
    std::string text = concat('\n', own_.head(), "using ", type_name(own_.name),
                              "Types = kernpack::detail::CallOf<\n    ", types, ">;\n\n",
                              own_.axes_struct(chosen), function(true));
    return own_.needs_no_axes(chosen) ? text + function(false) : text;
  }

 private:
  [[nodiscard]] std::string launcher() const {
    return concat(own_.parameters().empty() ? "" : "typename ", own_.traits_name(), "::Launcher");
  }

  [[nodiscard]] std::string types_at(size_t position) const {
    return concat('<', type_name(own_.name), "Types", own_.arguments(), ", ", position, '>');
  }

  /// It must differ from the template's parameters, and be no keyword.
  [[nodiscard]] std::string spelled(size_t position) const {
    const std::string& name = names_[position];
    const bool is_taken = std::ranges::any_of(
        own_.parameters(), [&](const auto& each) { return own_.spelled(each) == name; });
    return is_taken || is_cpp_keyword(name) ? name + "_argument" : name;
  }

  [[nodiscard]] bool is_optional(const std::string& name) const {
    return std::ranges::any_of(items(call_.arrays()), [&](const format::Array* each) {
      return each->optional() && view(each->name()) == name;
    });
  }

  /// Each template parameter is deduced from one argument, so that the others convert. An array
  /// that cannot be null is best for that.
  void deduce() {
    const std::vector<std::string> written =
        parse_signature(own_.signature_for({})).value_or(Signature()).parameters;
    if (written.size() != names_.size()) throw_inconsistent();
    std::set<std::string, std::less<>> left;
    for (const auto& each : own_.parameters()) left.insert(own_.spelled(each));
    for (const bool arrays_only : {true, false}) {
      for (size_t i = 0; i < written.size(); ++i) {
        const bool is_array = contains(written[i], "*") && !is_optional(names_[i]);
        if ((arrays_only && !is_array) || contains(written[i], "typename ") ||
            spelled(i) != names_[i])
          continue;
        for (const std::string_view token : c_tokens_of(written[i])) {
          if (left.erase(std::string(token)) > 0) declarations_[i] = written[i];
        }
      }
    }
  }

  /// C++ has defaults only at the end. Those that a case may change are left to the caller.
  void add_defaults() {
    const auto differs = [](const format::Case* each) {
      return each->call() != nullptr && each->call()->interface() != 0;
    };
    for (size_t i = names_.size(); i-- > 0;) {
      const auto find = [&](const format::Call& call) -> const format::Default* {
        for (const format::Default* each : items(call.defaults())) {
          if (view(each->name()) == names_[i]) return each;
        }
        return nullptr;
      };
      const format::Default* const value = find(call_);
      if (value == nullptr) return;
      for (const format::Case* each : *own_.kernel.cases()) {
        const format::Default* const other = differs(each) ? find(*each->call()) : value;
        if (other == nullptr || view(other->text()) != view(value->text())) return;
      }
      declarations_[i] += concat(" =\n        static_cast<kernpack::detail::ParameterOf",
                                 types_at(i), ">(", literal_of(*value), ')');
    }
  }

  [[nodiscard]] std::string function(bool with_axes) const {
    std::string text = concat('\n', own_.head(), "KERNPACK_DETAIL_TAKES_STREAM inline void ",
                              own_.name, "(\n    ");
    if (with_axes)
      text += concat("[[maybe_unused]] const ", own_.axes_argument(), "& axes_,\n    ");
    text += "kernpack::Stream stream_";
    for (const std::string& each : declarations_) text += ",\n    " + each;
    text += ") {\n";
    if (!with_axes) {
      text += concat("  kernpack_calls::", own_.name, own_.arguments(), '(', own_.axes_argument(),
                     "{}, stream_");
      for (size_t i = 0; i < names_.size(); ++i) text += ", " + spelled(i);
      return text + ");\n}\n";
    }
    text += concat("  kernpack::detail::checked<DeviceTypes<", own_.position, ">>(", launcher(),
                   "());\n", own_.words(),
                   "  kernpack::detail::look_up_call(::", own_.scope.full_name, "::package(), ",
                   own_.position, ", words_, ", own_.kernel.axes()->size(), ")(\n      stream_");
    for (size_t i = 0; i < names_.size(); ++i) {
      text += concat(",\n      kernpack::detail::argument_value(", spelled(i), ", ",
                     string_literal(own_.title), ", ", string_literal(names_[i]), ')');
    }
    return text + ");\n}\n";
  }

  const KernelTemplate& own_;
  const format::Call& call_;
  /// Of the kernel's parameters, and then of the sizes that are none.
  std::vector<std::string> names_, declarations_;
};

}  // namespace

std::string generate_calls(const format::Index& index) {
  const HeaderScope scope(index);
  std::string functions;
  std::string exports;
  for (std::uint32_t position = 0; position < index.kernels()->size(); ++position) {
    const format::Kernel& kernel = *index.kernels()->Get(position);
    auto names =
        kernel.call() != nullptr ? parameter_names(view(kernel.signature())) : std::nullopt;
    if (!names) continue;
    const KernelTemplate own(index, position);
    functions += CallWriter(own, std::move(*names)).write();
    for (const std::string& name : {own.name, own.axes_type})
      exports += concat("using ::", scope.full_name, "::", scope.internals,
                        "::kernpack_calls::", name, ";\n");
  }
  if (functions.empty()) return {};
  // They are defined where the names of `using` are seen. Other packages may add to `call`.
  return concat('\n', scope.opening, "namespace ", scope.internals, "::kernpack_calls {\n",
                functions, "\n}  // namespace ", scope.internals, "::kernpack_calls\n",
                scope.closing, "\nnamespace ", scope.name, "::call {\n", exports,
                "}  // namespace ", scope.name, "::call\n");
}

}  // namespace kernpack::compiler
