#include "measure/stopwatch.hpp"

#include <algorithm>

namespace kernpack::compiler {

using namespace detail;

Stopwatch::Stopwatch()
    : events_(2 * most_launches_in_a_batch),
      as_large_as_l2_(
          std::max(attribute_of(current_device(), CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE), 2)),
      usual_gigahertz_(attribute_of(current_device(), CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * 1e-6) {
  check(measuring_driver().allocate_on_host(reinterpret_cast<void**>(&signals_), sizeof(Signals)),
        "allocate pinned memory");
  for (CUevent& event : events_) check(measuring_driver().event_create(&event, 0), "make an event");
}

void Stopwatch::queue_gate(const Signals::Passed& passed) const {
  const volatile std::uint64_t* const open = &signals_->open;
  const Signals::Passed* const into = &passed;
  launch_measuring_kernel("kernpack_gate", 1, 1,
                          {static_cast<const void*>(&open), static_cast<const void*>(&into)});
}

Batch Stopwatch::time(size_t count, bool cold_l2, const std::function<void()>& prepare,
                      const std::function<void(size_t)>& launch) {
  const auto record = [&](size_t event) {
    check(measuring_driver().event_record(events_.at(event), nullptr), "record an event");
  };
  signals_->open = 0;
  queue_gate(signals_->before);
  for (size_t i = 0; i < count; ++i) {
    prepare();
    if (cold_l2) as_large_as_l2_.fill(0);
    record(2 * i);
    launch(i);
    record(2 * i + 1);
  }
  queue_gate(signals_->after);
  signals_->open = 1;
  wait_for_device();

  const auto clock = [&](const Signals::Passed& passed) {
    return static_cast<double>(passed.cycles) / static_cast<double>(passed.nanoseconds) /
           usual_gigahertz_;
  };
  Batch batch{{}, std::min(clock(signals_->before), clock(signals_->after))};
  for (size_t i = 0; i < count; ++i) {
    float milliseconds = 0;
    check(measuring_driver().time_between(&milliseconds, events_[2 * i], events_[2 * i + 1]),
          "read a time");
    batch.times.push_back(1e6 * milliseconds);
  }
  return batch;
}

}  // namespace kernpack::compiler
