// What one `weir sweep` is to do, once its file and flags are read and checked. A plain value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/workload/engine_queue.h"
#include "bench/workload/queue_under_test.h"
#include "bench/workload/workload.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

struct Load {
  double factor = 1;
  bench::Rates rates{};
};

struct Experiment {
  std::string name{};
  std::string description{};
  bench::Workload workload{};
  std::vector<std::string> input_paths{};
  std::vector<std::string> trace_readings{};
  std::vector<Load> loads{};
  std::optional<double> own_load{};

  // The engine under each strategy, unless a broker's model takes their place.
  bench::EngineSetup engine{};
  std::vector<bench::Strategy> strategies{};
  std::optional<bench::QueueModel> broker{};
  std::vector<bench::QueueModel> own_queues{};  // They run beside the engine.

  bool virtual_clock = false;
  std::string spill_dir{};
  std::optional<Goals> goals{};
  std::optional<std::size_t> samples{};
  std::vector<Warning> warnings{};
};

}  // namespace weir::tool::sweep
