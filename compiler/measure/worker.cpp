#include "measure/worker.hpp"

#include <kernpack/package.hpp>

#include "base/text.hpp"
#include "measure/guarded_arrays.hpp"
#include "measure/stopwatch.hpp"
#include "tools/companion.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

class Workbench {
 public:
  explicit Workbench(const std::string& package) : package_(Package::open(package)) {}

  Json answer(const Json& request) {
    const std::string verb = request.at(0);
    if (verb == "prepare") return prepare(request.at(1));
    if (verb == "load") return load(request.at(1), request.at(2), request.at(3));
    if (verb == "reference") return take_reference(request.at(1));
    if (verb == "check") return run_and_check(request.at(1));
    const Batch batch = run(request.at(1), false);
    return Json::array({batch.times, batch.clock});
  }

 private:
  Json prepare(Setup setup) {
    arrays_.reset();
    loaded_.clear();
    setup_ = std::move(setup);
    arrays_.emplace(setup_);
    addresses_.clear();
    sizes_.clear();
    for (const std::string& argument : setup_.arguments) {
      addresses_.push_back(argument.data());
      sizes_.push_back(argument.size());
    }
    wait_for_device();
    return {};
  }

  Json load(size_t number, const std::vector<std::pair<std::string, std::string>>& named,
            const std::string& architecture) try {
    std::vector<AxisValue> values;
    values.reserve(named.size());
    for (const auto& [axis, value] : named) values.emplace_back(axis, value);
    const CallChoice choice = package_.call(setup_.kernel, values)
                                  .choice_raw(addresses_.data(), sizes_.data(), sizes_.size());
    choice.kernel.preload();
    if (choice.kernel.choice().architecture.name() != architecture)
      throw CandidateFault("refused", concat("its code for sm_", architecture, " cannot run here"));
    loaded_[number] = choice;
    return {};
  } catch (const Error& error) {
    // Without a linker nothing is wrong with the variant.
    if (error.code() != ErrorCode::link_failed && error.code() != ErrorCode::driver) throw;
    throw CandidateFault("refused", error.cause());
  }

  Batch run(const std::vector<size_t>& numbers, bool is_checked) try {
    const auto restore = [&] { arrays_.value().restore(is_checked); };
    const Batch batch = stopwatch_.time(numbers.size(), setup_.cold_l2, restore, [&](size_t i) {
      const CallChoice& choice = loaded_.at(numbers[i]);
      try {
        choice.kernel.launch_raw(choice.config, addresses_.data(), sizes_.data(),
                                 setup_.parameters);
      } catch (const Error& error) {
        wait_for_device();
        throw CandidateFault("refused", error.cause());
      }
    });
    package_.check();
    return batch;
  } catch (const Error& error) {
    throw CandidateFault("crash", error.cause());
  }

  /// Gives the time of its one launch.
  Json run_and_check(size_t number) {
    const Batch batch = run({number}, true);
    arrays_.value().check();
    return batch.times[0];
  }

  Json take_reference(size_t number) {
    run_and_check(number);
    arrays_.value().keep_as_expected();
    try {
      run_and_check(number);
    } catch (const CandidateFault& fault) {
      throw_error(ErrorCode::invalid_argument,
                  concat("the default does not give the same result twice: ", fault.what()),
                  "Raise --tolerance, or name the array in --scratch.");
    }
    return {};
  }

  Package package_;
  Stopwatch stopwatch_;
  Setup setup_;
  std::optional<GuardedArrays> arrays_;
  std::vector<const void*> addresses_;
  std::vector<size_t> sizes_;
  std::map<size_t, CallChoice> loaded_;
};

}  // namespace

void work_for_tuner(const std::string& package) {
  const Channel tuner = channel_to_parent();
  std::optional<Workbench> workbench;
  const auto answer = [&](const Json& request) -> Json {
    try {
      if (!workbench) workbench.emplace(package);
      return {{"value", request.is_null() ? Json() : workbench->answer(request)}};
    } catch (const CandidateFault& fault) {
      return {{"fault", fault.kind}, {"detail", fault.what()}};
    } catch (const Error& error) {
      return {{"error", error.code()}, {"cause", error.cause()}, {"remedy", error.remedy()}};
    }
  };
  // The device starts while the tuner plans.
  answer({});
  while (const auto request = tuner.receive()) tuner.send(encode(answer(decode(*request))));
}

}  // namespace kernpack::compiler
