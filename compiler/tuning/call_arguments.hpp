// The arguments of a call, made from names and numbers.
#pragma once

#include <set>

#include "call/call_plan.hpp"

namespace kernpack::compiler {

/// A pointer's value only stands for its alignment.
class CallArguments {
 public:
  /// Zeros, and the integers of `defaults`.
  explicit CallArguments(const detail::CallPlan& plan);

  /// Throws for a name that the call lacks, and for a value that does not fit.
  void set(const std::string& name, std::int64_t value);
  /// Takes the first arguments as they are.
  void set_bytes(const std::vector<std::string>& first);
  /// For a number that is no integer.
  void set_bits(const detail::Operand& operand, std::uint64_t bits);

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] std::int64_t get(std::string_view name) const;
  /// Throws unless it has the integers that the formulas read.
  void require(const detail::Formulas& formulas) const;
  void require(std::string_view name) const;

  [[nodiscard]] const std::vector<std::string>& bytes() const { return bytes_; }
  /// They last until this is moved.
  [[nodiscard]] std::vector<const void*> addresses() const;

 private:
  const detail::CallPlan* plan_;
  std::vector<std::string> bytes_;
  std::set<std::string, std::less<>> given_;
  size_t whole_ = 0;
};

/// What reads an integer or a pointer among the arguments. Nothing for any other name.
std::optional<detail::Formula::Node> argument_named(const detail::CallPlan& plan,
                                                    std::string_view name);

/// The integers among the arguments that the formulas read.
std::vector<std::string> integers_read(const detail::CallPlan& plan,
                                       const detail::Formulas& formulas);

}  // namespace kernpack::compiler
