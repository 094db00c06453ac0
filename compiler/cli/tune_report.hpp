// What tuning has gained, as text and as a chart.
#pragma once

#include "tuning/fit.hpp"

namespace kernpack::compiler {

class TuneReport {
 public:
  void add(const StudyName& name, const Space& space, const Study& study, const Fit& fit);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// SVG, with a bar for each size.
  [[nodiscard]] std::string chart() const;

 private:
  /// A heading has no factor.
  struct Bar {
    std::string label, chosen = {};
    double factor = 0;
  };

  std::string text_;
  std::vector<Bar> bars_;
};

}  // namespace kernpack::compiler
