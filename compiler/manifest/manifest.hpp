// A manifest as it is written, checked as far as can be done without expanding it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <kernpack/architecture.hpp>

#include "base/hash.hpp"
#include "manifest/axes.hpp"
#include "manifest/call_spec.hpp"
#include "manifest/languages.hpp"
#include "manifest/option_reader.hpp"
#include "manifest/triton_spec.hpp"

namespace kernpack::compiler {

/// A condition, or one value for each of its axes, and where it stands.
struct Clause {
  detail::Condition terms;
  Location at;
};

/// A slot's `function` and `impl`, or an item of its `functions`.
struct FunctionText {
  std::optional<Text> function, impl;
};

/// The keys of a kernel or slot that a case may override. Strings may hold variables.
struct Definition {
  std::optional<std::vector<Text>> sources, uses, link, globals;
  std::optional<Text> entry, body, launch_bounds, language;
  std::vector<FunctionText> functions;
  std::optional<int> unit_size;
  std::optional<std::vector<Form>> forms;
  std::optional<std::vector<Clause>> exclude, only;
  OptionsText options;
  Clause defaults;
  /// By their names.
  std::map<Text, Text> constants;
  std::optional<CallSpec> call;
  TritonKeys triton;
};

struct CaseSpec {
  Clause when;
  /// Empty if it holds for every architecture.
  std::vector<Architecture> architectures;
  Definition definition;
};

struct PrelinkSpec {
  Clause values;
  /// Empty means the package's.
  std::vector<Architecture> devices = {};
  /// `all`: axes with a default expand too.
  bool everything = false;
};

/// A kernel or a slot.
struct PartSpec {
  Text name;
  bool is_slot = false;
  Definition definition;
  std::vector<CaseSpec> cases;
  /// A kernel has one at most, and a slot has one for each function.
  std::vector<Text> signatures;
  bool open = false;
  std::optional<Text> module;
  std::vector<Architecture> architectures;
  Location architectures_at;
  std::vector<PrelinkSpec> prelink;
  /// The axes that it mentions, and those that its `function` and `signature` do.
  detail::AxisSet axes;
  detail::AxisSet declared_axes;

  /// Its call where a case, or `none`, applies. The kernel has one.
  [[nodiscard]] CallSpec call_in(std::uint32_t position) const {
    const auto* const own = position != detail::none ? &cases[position].definition.call : nullptr;
    return own != nullptr && *own ? definition.call->overridden_by(**own) : *definition.call;
  }

  /// As "kernel 'scan'".
  [[nodiscard]] std::string title() const {
    return detail::concat(is_slot ? "slot '" : "kernel '", name.value, "'");
  }
};

struct TuningFile {
  /// Where the manifest names it.
  Location at;
  /// Among the files of `Diagnostics`.
  int file = 0;
};

struct Manifest {
  Text package;
  /// Of the generated header. Empty means the package's name.
  std::string header_namespace;
  /// Those of `using`.
  std::vector<std::string> namespaces;
  std::vector<Text> sources;
  std::vector<Text> host_includes;
  /// As written: `all` and `native` mean nothing until the toolkit is known.
  std::vector<Text> architectures;
  std::vector<Form> forms;
  Options options;
  /// As they are written. Triton's are here alone.
  OptionsText options_text;
  Axes axes;
  std::vector<PartSpec> kernels;
  std::vector<PartSpec> slots;
  std::vector<TuningFile> tuning;
  /// Comments and layout do not change it.
  detail::Key digest;
};

/// Errors go to `diagnostics`. If there are any, the result is only good for finding more.
Manifest read_manifest(Diagnostics& diagnostics);

/// The error for a name that is no form's.
std::string unknown_form(const std::string& name);

/// A source's path without `./` and its kind.
std::string normal_path(const Text& source);

}  // namespace kernpack::compiler
