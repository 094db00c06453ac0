// kernpack._native. It is no interface: the classes of the Python package wrap these.
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <kernpack/kernpack.hpp>

#include "access.hpp"
#include "base/settings.hpp"
#include "description.hpp"
#include "launcher.hpp"
#include "link/toolkit_choice.hpp"
#include "on_device.hpp"

namespace kernpack::python {

using namespace detail;

namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using NamedValues = std::map<std::string, std::string>;
using Slots = std::map<std::string, Code>;
using Triple = std::array<long long, 3>;

std::string bytes_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes python_bytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }
Stream stream_of(std::uintptr_t handle) { return reinterpret_cast<Stream>(handle); }

std::vector<AxisValue> values_of(const NamedValues& named) {
  std::vector<AxisValue> values;
  for (const auto& [axis, value] : named) values.emplace_back(axis, value);
  return values;
}

KernelOptions options_of(Slots slots, const std::optional<std::string>& form) {
  return {std::move(slots), form ? std::optional(form_named(*form)) : std::nullopt};
}

std::vector<PyObject*> objects_of(const nb::tuple& values) {
  std::vector<PyObject*> objects;
  for (const nb::handle each : values) objects.push_back(each.ptr());
  return objects;
}

/// Runs `action` on a device, or for -1 on the thread's own, without the interpreter's lock.
template <class Action>
auto unlocked_on(int device, const Action& action) {
  const nb::gil_scoped_release unlocked;
  const OnDevice on(device);
  return action();
}

/// nanobind's own dispatch would build a tuple in each call.
PyObject* fast_call(PyObject* self, PyObject* const* values, Py_ssize_t count) noexcept {
  try {
    try {
      return nb::inst_ptr<Function>(self)
          ->call({values, static_cast<size_t>(count)})
          .release()
          .ptr();
    } catch (const Error& error) {
      raise_in_python(error);
    }
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

void add_code(nb::module_& module) {
  using Headers = std::vector<std::pair<std::string, std::string>>;
  using Flags = std::vector<std::string>;
  nb::class_<Code>(module, "Code")
      .def_static("source",
                  [](std::string text, std::string function, Flags flags, Headers headers) {
                    return Code::source(std::move(text), std::move(function),
                                        {std::move(flags), std::move(headers)});
                  })
      .def_static("file",
                  [](const nb::bytes& path, std::string function, Flags flags, Headers headers) {
                    return Code::file(bytes_of(path), std::move(function),
                                      {std::move(flags), std::move(headers)});
                  })
      .def_static("ptx", &Code::ptx)
      .def_static("ltoir",
                  [](const nb::bytes& code, std::string function) {
                    return Code::ltoir(bytes_of(code), std::move(function));
                  })
      .def_static("fatbin", [](const nb::bytes& code, std::string function) {
        return Code::fatbin(bytes_of(code), std::move(function));
      });
}

void add_kernel(nb::module_& module) {
  using Self = const Launcher&;
  nb::class_<Launcher>(module, "Kernel")
      .def_prop_ro("name", [](Self self) { return self.kernel.name(); })
      .def(
          "launch",
          [](Launcher& self, const nb::tuple& values, Triple grid, Triple block,
             size_t shared_memory, Triple cluster, bool cooperative, bool programmatic,
             nb::handle stream) {
            const auto extent = [](const Triple& size) { return Dim3(size[0], size[1], size[2]); };
            self.launch(objects_of(values),
                        {extent(grid), extent(block), shared_memory, nullptr, extent(cluster),
                         cooperative, programmatic},
                        stream);
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
          nb::arg().none())
      .def("preload",
           [](Self self, int device) { unlocked_on(device, [&] { self.kernel.preload(); }); })
      .def("check",
           [](Self self, int device, std::uintptr_t stream) {
             unlocked_on(device, [&] { self.kernel.check(stream_of(stream)); });
           })
      .def("read_global",
           [](Self self, const std::string& name, int device, std::uintptr_t stream) {
             return python_bytes(unlocked_on(device, [&] {
               std::string bytes(self.kernel.locate_global(name).second, '\0');
               self.kernel.read_global(name, bytes.data(), bytes.size(), stream_of(stream));
               return bytes;
             }));
           })
      .def("write_global",
           [](Self self, const std::string& name, const nb::bytes& value, int device,
              std::uintptr_t stream) {
             const std::string bytes = bytes_of(value);
             unlocked_on(device, [&] {
               require_global_size(self.kernel, name, bytes.size());
               self.kernel.write_global(name, bytes.data(), bytes.size(), stream_of(stream));
             });
           })
      .def(
          "constant",
          [](Self self, const std::string& name, int device) {
            // A constant that is the same on every device needs no driver.
            std::optional<OnDevice> on;
            if (device >= 0) on.emplace(device);
            return self.kernel.constant(name);
          },
          Unlocked())
      .def(
          "constant_for",
          [](Self self, const std::string& name, const std::string& device) {
            return self.kernel.constant(name, Capability::parse(device));
          },
          Unlocked())
      .def("link_for",
           [](Self self, const std::string& device) {
             return python_bytes([&] {
               const nb::gil_scoped_release unlocked;
               return self.kernel.link_for(Capability::parse(device));
             }());
           })
      .def("choice",
           [](Self self, int device) {
             const Choice choice = unlocked_on(device, [&] { return self.kernel.choice(); });
             nb::dict fields;
             fields["architecture"] = choice.architecture.name();
             fields["route"] = name_of(choice.route);
             fields["form"] = name_of(choice.form);
             fields["values"] = choice.values;
             return fields;
           })
      .def("attributes",
           [](Self self, int device) {
             const Attributes all = unlocked_on(device, [&] { return self.kernel.attributes(); });
             nb::dict fields;
             fields["registers"] = all.registers;
             fields["max_block_size"] = all.max_block_size;
             fields["static_shared_memory"] = all.static_shared_memory;
             fields["local_memory"] = all.local_memory;
             fields["constant_memory"] = all.constant_memory;
             return fields;
           })
      .def("occupancy", [](Self self, int block, size_t shared_memory, int device) {
        return unlocked_on(device, [&] { return self.kernel.occupancy(block, shared_memory); });
      });

  using Done = std::shared_future<void>;
  nb::class_<Done>(module, "Prefetch")
      .def(
          "wait", [](const Done& self) { Done(self).get(); }, Unlocked())
      .def("done", [](const Done& self) {
        return self.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
  module.def("prefetch", [](const nb::list& launchers, int device) {
    std::vector<Kernel> kernels;
    for (const nb::handle each : launchers) kernels.push_back(nb::cast<Self>(each).kernel);
    return unlocked_on(device, [&] { return prefetch(kernels).share(); });
  });
}

void add_function(nb::module_& module) {
  nb::class_<Function>(module, "Function")
      .def_prop_ro("identity", &Function::identity)
      .def_prop_ro("call",
                   [](nb::pointer_and_handle<Function> self) {
                     static PyMethodDef method = {
                         "call",
                         reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(fast_call)),
                         METH_FASTCALL, nullptr};
                     return nb::steal(PyCFunction_NewEx(&method, self.h.ptr(), nullptr));
                   })
      .def("choice",
           [](Function& self, const nb::tuple& values) {
             const auto [choice, named] = self.choice(objects_of(values));
             const auto triple = [](const Dim3& size) {
               return nb::make_tuple(size.x, size.y, size.z);
             };
             const LaunchConfig& config = choice.config;
             nb::dict fields;
             fields["values"] = named;
             fields["grid"] = triple(config.grid);
             fields["block"] = triple(config.block);
             fields["shared_memory"] = size_t{config.shared_memory};
             fields["cluster"] =
                 config.cluster.x != 0 ? nb::object(triple(config.cluster)) : nb::none();
             fields["cooperative"] = config.cooperative;
             fields["programmatic"] = config.programmatic;
             fields["reason"] = choice.reason;
             return nb::make_tuple(Launcher(choice.kernel), fields);
           })
      .def("describe", describe)
      .def("outline", outline);
}

void add_package(nb::module_& module) {
  using Self = const Package&;
  nb::class_<Package>(module, "Package")
      .def_static("open", [](const nb::bytes& path) { return Package::open(bytes_of(path)); })
      .def_static(
          "file_for",
          [](const nb::bytes& path) { return python_bytes(package_file_for(bytes_of(path))); })
      .def_prop_ro("name", &Package::name)
      .def("kernels",
           [](Self self) {
             nb::dict has_call;
             for (const format::Kernel* each : *Access::state(self)->file().index().kernels())
               has_call[python_text(view(each->name()))] = each->call() != nullptr;
             return has_call;
           })
      .def("axes",
           [](Self self, const std::string& kernel) {
             nb::dict axes;
             for (const Axis& axis : self.axes(kernel)) axes[axis.name.c_str()] = axis.values;
             return axes;
           })
      .def(
          "kernel",
          [](Self self, const std::string& name, const NamedValues& values, Slots slots,
             const std::optional<std::string>& form, bool instant_start) {
            KernelOptions options = options_of(std::move(slots), form);
            options.instant_start = instant_start;
            return Launcher(self.kernel(name, values_of(values), options));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), Unlocked())
      .def(
          "function",
          [](Self self, const std::string& name, const NamedValues& values, Slots slots,
             const std::optional<std::string>& form) {
            return new Function(self, name, values_of(values), options_of(std::move(slots), form));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("check", [](Self self, int device, std::uintptr_t stream) {
        unlocked_on(device, [&] { self.check(stream_of(stream)); });
      });
}

}  // namespace
}  // namespace kernpack::python

NB_MODULE(_native, module) {
  using namespace kernpack::python;
  // A compiler keeps the calls that it has traced until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const kernpack::Error& error) {
      raise_in_python(error);
    }
  });
  module.attr("version") =
      concat(KERNPACK_VERSION_MAJOR, '.', KERNPACK_VERSION_MINOR, '.', KERNPACK_VERSION_PATCH);
  module.def("cache_folder",
             [] { return python_bytes(current_settings().cache_dir.value_or("")); });
  add_code(module);
  add_kernel(module);
  add_function(module);
  add_package(module);
}
