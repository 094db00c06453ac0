#include "rows.hpp"

#include <algorithm>

#include "call/candidates.hpp"
#include "elements.hpp"
#include "errors.hpp"

namespace kernpack::python {

using namespace detail;

namespace {

class RowFinder {
 public:
  RowFinder(const PackageFile& file, const Request& request, Capability device,
            std::span<const Mark> marks, const Paths& paths)
      : file_(file), request_(request), device_(device), marks_(marks), paths_(paths) {
    for (const std::uint32_t axis :
         items(at(file.index().kernels(), request.kernel)->typed_axes())) {
      if (request.given.at(axis) == none) free_.push_back(axis);
    }
  }

  Request find() {
    Request row = request_;
    walk(row, 0);
    if (matches_.empty() && wanted_.empty()) std::rethrow_exception(refusal_);
    if (matches_.empty()) {
      const Mark& wrong = marks_[furthest_];
      throw BadArgument(wrong_type(paths_[wrong.path], wanted_, wrong.type));
    }
    keep_best([](const Match& each) { return each.exact; });
    const auto [rules, query] = with_rules(file_, request_);
    for (const std::uint32_t axis : free_) {
      keep_best([&, &member = rules.members[query.member]](const Match& each) {
        Values others = each.values;
        others[axis] = none;
        return with_defaults(member, others, each.architecture)[axis] == each.values[axis];
      });
    }
    row.given = matches_[0].values;
    // An axis that is still open is left to the usual error for a missing value.
    for (const std::uint32_t axis : free_) {
      const auto differs = [&](const Match& each) { return each.values[axis] != row.given[axis]; };
      if (std::ranges::any_of(matches_, differs)) row.given[axis] = none;
    }
    return row;
  }

 private:
  struct Match {
    Values values;
    Architecture architecture;
    /// How many of its pointers ask for just the type that they get.
    int exact = 0;
  };

  template <class Score>
  void keep_best(const Score& score) {
    const auto best = score(std::ranges::max(matches_, {}, score));
    std::erase_if(matches_, [&](const Match& each) { return score(each) != best; });
  }

  void walk(Request& row, size_t depth) {
    if (depth == free_.size()) return try_row(row);
    const std::uint32_t axis = free_[depth];
    const std::uint32_t count = at(file_.index().axes(), axis)->values()->size();
    if (count == 0) throw_inconsistent();
    for (row.given[axis] = 0; row.given[axis] < count; ++row.given[axis]) walk(row, depth + 1);
  }

  void try_row(const Request& row) {
    try {
      for_each_candidate(file_, row, device_, [&](const Recipe& recipe, auto&&...) {
        compare(entry_of(file_.index(), recipe), {row.given, recipe.architecture});
        return false;
      });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
      if (!refusal_) refusal_ = std::current_exception();
    }
  }

  /// The error is for the array that the best rows get to.
  void compare(const EntryView& entry, Match match) {
    for (size_t i = 0; i < marks_.size(); ++i) {
      const auto operand = entry.find(with_members_named(entry, paths_[marks_[i].path]));
      if (marks_[i].kind != Mark::Kind::array || !operand ||
          operand->type->kind() != format::ValueKind::pointer)
        continue;
      const Elements elements(*operand->type);
      match.exact += elements.type && elements.record_size == 0;
      if (elements.accept(marks_[i].type)) continue;
      if (i > furthest_) wanted_.clear();
      furthest_ = std::max(furthest_, i);
      if (i == furthest_ && std::ranges::count(wanted_, elements.name()) == 0)
        wanted_.push_back(elements.name());
      return;
    }
    matches_.push_back(std::move(match));
  }

  const PackageFile& file_;
  const Request& request_;
  Capability device_;
  std::span<const Mark> marks_;
  const Paths& paths_;
  std::vector<std::uint32_t> free_;
  std::vector<Match> matches_;
  size_t furthest_ = 0;
  std::vector<std::string> wanted_;
  std::exception_ptr refusal_;
};

}  // namespace

Request with_row(const PackageFile& file, const Request& request, Capability device,
                 std::span<const Mark> marks, const Paths& paths) {
  return RowFinder(file, request, device, marks, paths).find();
}

}  // namespace kernpack::python
