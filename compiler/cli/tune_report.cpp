#include "cli/tune_report.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "cli/terminal.hpp"
#include "tuning/decimals.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::string as_factor(double factor) { return fixed_decimal(factor, 2) + 'x'; }

/// A variant stands in for one default alone, so where there are several each has its best.
std::string describe_gains(const Space& space, const std::vector<Gain>& gains) {
  // The logarithms of how much longer than the table's choices each variant takes.
  std::map<size_t, std::map<size_t, std::vector<double>>> by_default;
  for (const Gain& each : gains) {
    for (const auto& [candidate, time] : each.times)
      by_default[each.usual][candidate].push_back(std::log(time / each.times.at(each.chosen)));
  }
  const auto share = [&](const std::vector<double>& logarithms) {
    return std::accumulate(logarithms.begin(), logarithms.end(), 0.0) /
           static_cast<double>(gains.size());
  };
  double over_default = 0;
  double over_single = 0;
  std::vector<std::string> singles;
  for (const auto& [usual, variants] : by_default) {
    std::pair best(share(variants.at(usual)), usual);
    over_default += best.first;
    for (const auto& [candidate, logarithms] : variants) {
      if (logarithms.size() == variants.at(usual).size())
        best = std::min(best, {share(logarithms), candidate});
    }
    over_single += best.first;
    singles.push_back(space.describe(best.second));
  }
  return concat(as_factor(std::exp(over_default)), " over the default, and ",
                as_factor(std::exp(over_single)), " over the best single variant (",
                join(singles, "; "), ')');
}

std::string as_markup(const std::string& text) {
  return replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;");
}

}  // namespace

void TuneReport::add(const StudyName& name, const Space& space, const Study& study,
                     const Fit& fit) {
  const std::string heading = concat(name.title, " on ", name.device);
  bars_.push_back({heading});
  std::vector<std::vector<std::string>> rows = {
      {"sizes", "default, us", "tuned, us", "gain", "variant"}};
  for (const Gain& each : fit.gains) {
    const auto microseconds = [&](size_t candidate) {
      return fixed_decimal(each.times.at(candidate) / 1e3, 2);
    };
    const std::string chosen =
        each.chosen == each.usual ? "the default" : space.describe(each.chosen);
    rows.push_back({describe_sizes(each.sizes), microseconds(each.usual), microseconds(each.chosen),
                    as_factor(each.factor()), chosen});
    bars_.push_back({describe_sizes(each.sizes), chosen, each.factor()});
  }

  std::vector<std::vector<std::string>> summary;
  if (!fit.gains.empty()) summary.push_back({"mean gain", describe_gains(space, fit.gains)});
  for (const auto& [id, stored] : fit.tables) {
    summary.push_back({"table", concat("in place of ", space.describe(space.find(id).value()), ": ",
                                       stored.note)});
  }
  std::set<std::string> methods;
  std::map<size_t, std::string> faults;
  for (const auto& [sizes, findings] : study.findings) {
    for (const auto& [method, timings] : findings.finals) methods.insert(method);
    for (const VariantFault& fault : findings.faults) {
      if (const auto candidate = space.find(fault.id))
        faults.try_emplace(*candidate, concat(fault.kind, " at ", describe_sizes(sizes)));
    }
  }
  for (const std::string& method : methods) summary.push_back({"method", method});
  for (const auto& [candidate, fault] : faults)
    summary.push_back({"ruled out", concat(space.describe(candidate), ": ", fault)});
  text_ += concat(heading, '\n', fit.gains.empty() ? "  nothing is measured\n" : table(rows), '\n',
                  table(summary), '\n');
}

std::string TuneReport::chart() const {
  // In pixels. A character of the font is at most this wide.
  constexpr size_t character = 8, row = 18, longest_bar = 320;
  size_t left = 0, right = 0;
  double highest = 1;
  for (const Bar& bar : bars_) {
    left = std::max(left, bar.factor > 0 ? (bar.label.size() + 4) * character : 0);
    right = std::max({right, (bar.chosen.size() + 10) * character,
                      bar.factor > 0 ? 0 : bar.label.size() * character});
    highest = std::max(highest, bar.factor);
  }
  const auto length = [&](double factor) {
    return static_cast<size_t>(longest_bar * factor / highest);
  };
  const auto text = [](size_t x, size_t y, const std::string& words, const char* weight) {
    return concat("<text x='", x, "' y='", y, "' font-weight='", weight, "'>", as_markup(words),
                  "</text>\n");
  };
  const auto box = [](size_t x, size_t y, size_t width, const char* colour) {
    return concat("<rect x='", x, "' y='", y - 11, "' width='", width, "' height='13' fill='",
                  colour, "'/>\n");
  };
  size_t y = row;
  std::string body = text(
      character, y, "Speed with the table. Grey is the default's, and green is gained.", "normal");
  for (const Bar& bar : bars_) {
    y += bar.factor > 0 ? row : 2 * row;
    body += text(bar.factor > 0 ? 2 * character : character, y, bar.label,
                 bar.factor > 0 ? "normal" : "bold");
    if (bar.factor == 0) continue;
    body += box(left, y, length(bar.factor), "#2e8b57") +
            box(left, y, length(std::min(1.0, bar.factor)), "#b0b0b0");
    body += text(left + longest_bar + character, y, concat(as_factor(bar.factor), ' ', bar.chosen),
                 "normal");
  }
  return concat("<svg xmlns='http://www.w3.org/2000/svg' width='", left + longest_bar + right,
                "' height='", y + row,
                "' font-family='monospace' font-size='12'>\n"
                "<rect width='100%' height='100%' fill='white'/>\n",
                body, "</svg>\n");
}

}  // namespace kernpack::compiler
