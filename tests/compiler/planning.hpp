// Plans a manifest that is given as text.
#pragma once

#include <gmock/gmock.h>

#include "generate/names.hpp"
#include "pack/index.hpp"
#include "plan/plan.hpp"

inline kernpack::compiler::Plan plan_of(const std::string& text,
                                        const std::vector<std::string>& architectures = {},
                                        std::string* warnings = nullptr) {
  kernpack::compiler::Diagnostics diagnostics("m.yaml", text);
  auto plan = make_plan(diagnostics, {.platform = {{13, 0}},
                                      .architectures = architectures,
                                      .build_options = kernpack::compiler::Options()});
  check_header_names(*plan.manifest, diagnostics);
  if (warnings != nullptr) *warnings = diagnostics.render();
  return plan;
}

/// The errors, or else the warnings.
inline std::string messages_of(const std::string& text,
                               const std::vector<std::string>& architectures = {}) {
  std::string messages;
  try {
    plan_of(text, architectures, &messages);
  } catch (const std::exception& failure) {
    messages = failure.what();
  }
  return messages;
}
