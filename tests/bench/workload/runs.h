// Runs a workload through the engine. A run that fails throws, which fails the test.
#pragma once

#include <stdexcept>
#include <string_view>

#include "bench/workload/engine_queue.h"
#include "bench/workload/run.h"

namespace weir::bench {

template <class T>
T checked(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// Holds nothing, whatever it answers to an offer.
class EmptyQueue : public QueueUnderTest {
 public:
  std::optional<Ticket> take(std::size_t /*consumer*/) override { return std::nullopt; }
  [[nodiscard]] Stats stats(std::size_t /*shard*/) const override { return {}; }
  [[nodiscard]] Level level() const override { return {}; }
  [[nodiscard]] Footprint footprint() const override { return {}; }
};

inline QueueModel model_of(std::string_view strategy, const EngineSetup& setup) {
  return engine_model(setup, parse_strategy(strategy).value());  // NOLINT(*-optional-access)
}

inline Measurement simulate(const Workload& workload, Rates rates, std::string_view strategy,
                            const EngineSetup& setup) {
  return checked(
      run_virtual(checked(MessageStream::create(workload, rates)), model_of(strategy, setup)));
}

inline Measurement perform(const Workload& workload, Rates rates, std::string_view strategy,
                           const EngineSetup& setup) {
  return checked(
      run_real(checked(MessageStream::create(workload, rates)), model_of(strategy, setup)));
}

}  // namespace weir::bench
