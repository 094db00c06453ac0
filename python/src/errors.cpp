#include "errors.hpp"

#include <nanobind/stl/array.h>

namespace kernpack::python {

namespace nb = nanobind;

nb::str python_text(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void refuse_call(std::string_view verb, const detail::format::Index& index, std::uint32_t kernel,
                 const BadArgument& error) {
  throw Error(ErrorCode::invalid_argument,
              detail::concat("cannot ", verb, ' ', detail::describe_kernel(index, kernel), ": ",
                             error.what()));
}

void raise_in_python(const Error& error) {
  nb::dict details;
  details["cause"] = python_text(error.cause());
  details["remedy"] = python_text(error.remedy());
  details["log"] = python_text(error.log());
  if (const auto* raised = dynamic_cast<const DeviceError*>(&error)) {
    const DeviceReport& report = raised->report();
    details["message"] = python_text(report.message);
    details["file"] = python_text(report.file);
    details["line"] = report.line;
    details["block"] = nb::tuple(nb::cast(report.block));
    details["thread"] = nb::tuple(nb::cast(report.thread));
  }
  const nb::object exception =
      nb::module_::import_("kernpack._errors")
          .attr("error_for")(static_cast<int>(error.code()), python_text(error.what()), details);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

}  // namespace kernpack::python
