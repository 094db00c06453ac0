// Times launches on the device, without the host's share.
#pragma once

#include <functional>

#include "measure/device.hpp"
#include "measure/setup.hpp"

namespace kernpack::compiler {

class Stopwatch {
 public:
  Stopwatch();

  /// Only what `launch` queues is timed. It is given the number of the launch. The
  /// device waits until all is queued.
  Batch time(size_t count, bool cold_l2, const std::function<void()>& prepare,
             const std::function<void(size_t)>& launch);

 private:
  /// In the host's memory, which the device reads and writes.
  struct Signals {
    struct Passed {
      std::uint64_t cycles, nanoseconds;
    };

    volatile std::uint64_t open;
    Passed before, after;
  };

  void queue_gate(const Signals::Passed& passed) const;

  /// These two are never freed: a worker has one stopwatch, and ends with it.
  Signals* signals_ = nullptr;
  std::vector<CUevent> events_;
  DeviceBuffer as_large_as_l2_;
  double usual_gigahertz_;
};

}  // namespace kernpack::compiler
