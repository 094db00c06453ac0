#include "given.hpp"

#include <nanobind/stl/string.h>

#include "errors.hpp"

namespace kernpack::python {

using namespace detail;

std::uint32_t Paths::number_of(const std::string& path) {
  if (!numbers_.contains(path)) add(path);
  return numbers_[path];
}

std::string with_members_named(const EntryView& entry, std::string path) {
  for (size_t open = path.find('['); open != std::string::npos; open = path.find('[', open + 1)) {
    const auto outer = entry.find(std::string_view(path).substr(0, open));
    const size_t length = path.find(']', open) - open - 1;
    const auto position = parse_number<unsigned>(std::string_view(path).substr(open + 1, length));
    if (!outer || !position || *position >= entry.members(*outer->type).size()) continue;
    path.replace(open, length + 2,
                 concat('.', detail::view(entry.members(*outer->type).Get(*position)->name())));
  }
  return path;
}

Given::Given(std::span<PyObject* const> objects, nb::handle stream, Paths& paths) : paths_(paths) {
  marks.reserve(objects.size());
  values.reserve(objects.size());
  for (std::uint32_t path = 0; path < objects.size(); ++path) {
    if (objects[path] != Py_Ellipsis) add(path, objects[path]);
  }
  view_all(stream);
}

void Given::add(std::uint32_t path, nb::handle object) {
  const bool is_plain =
      object.is_none() || PyLong_CheckExact(object.ptr()) || PyFloat_CheckExact(object.ptr());
  const Producer* const producer = is_plain ? nullptr : producer_of(object);
  if (!is_plain && producer == nullptr) {
    const nb::object members = nb::module_::import_("kernpack._structs").attr("members_of")(object);
    if (!members.is_none()) {
      kept_.push_back(members);
      for (const auto [step, value] : nb::borrow<nb::dict>(members))
        add(paths_.number_of(paths_[path] + nb::cast<std::string>(step)), value);
      return;
    }
  }
  marks.push_back({path, producer != nullptr ? Mark::Kind::array
                         : object.is_none()  ? Mark::Kind::none
                                             : Mark::Kind::other});
  values.emplace_back(object, producer);
}

void Given::view(size_t position, const std::optional<Stream>& ordered_before) {
  Value& value = values[position];
  const auto refuse = [&](std::string_view fault) {
    refuse_argument(paths_[marks[position].path], fault);
  };
  try {
    value.array.emplace(value.object, *value.producer, ordered_before);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    refuse(concat("cannot be read: ", nb::str(error.value()).c_str()));
  }
  const ArrayView& array = *value.array;
  marks[position].type = array.type();
  if (!array.is_on_gpu()) refuse("must be on a CUDA device, and is not");
  if (array.is_copy()) refuse("can be handed over only as a copy");
  if (!leader_) {
    leader_ = position;
    device = array.device();
  } else if (array.device() != device) {
    refuse(concat("is on device ", array.device(), ", but '", paths_[marks[*leader_].path],
                  "' is on device ", device));
  }
}

void Given::view_all(nb::handle chosen_stream) {
  const bool is_chosen = !chosen_stream.is_none();
  if (is_chosen) {
    stream = reinterpret_cast<Stream>(nb::cast<std::uintptr_t>(
        nb::module_::import_("kernpack._frameworks").attr("stream_handle")(chosen_stream)));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Producer* const producer = values[i].producer;
    if (producer == nullptr || !producer->has_stream) continue;
    view(i, std::nullopt);
    if (is_chosen) continue;
    if (i == *leader_) {
      stream = producer->current_stream(device);
    } else if (producer != values[*leader_].producer &&
               producer->current_stream(device) != stream) {
      producer->framework.attr("order")(values[i].object, reinterpret_cast<std::uintptr_t>(stream));
    }
  }
  // The rest have no stream that can be asked for, so each orders its work before this one.
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].producer != nullptr && !values[i].array) view(i, stream);
  }
  if (leader_) return;
  const nb::object current = nb::module_::import_("kernpack._frameworks").attr("current")();
  device = nb::cast<int>(current[0]);
  if (!is_chosen) stream = reinterpret_cast<Stream>(nb::cast<std::uintptr_t>(current[1]));
}

const Given::Value& Given::allocate(std::span<const std::int64_t> shape, NumberType type,
                                    const std::string& path) {
  if (!leader_) refuse_argument(path, "must be given, since no other array tells its framework");
  nb::list sizes;
  for (const std::int64_t size : shape) sizes.append(size);
  const Value& leader = values[*leader_];
  const nb::object& result = kept_.emplace_back(
      leader.producer->framework.attr("empty")(leader.object, sizes, type.name()));
  const Producer* const producer = result.is_none() ? nullptr : producer_of(result);
  if (producer == nullptr)
    refuse_argument(path, "must be given, since kernpack cannot allocate this framework's arrays");
  Value& value = values.emplace_back(result, producer);
  value.array.emplace(result, *producer,
                      producer->has_stream ? std::nullopt : std::optional(stream));
  if (!value.array->is_on_gpu() || value.array->device() != device || value.array->type() != type)
    refuse_argument(path, "must be given, since its framework allocated another kind of array");
  return value;
}

}  // namespace kernpack::python
