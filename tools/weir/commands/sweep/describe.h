// An experiment and its host in the terms of a saved result.
#pragma once

#include <string>

#include "tools/weir/commands/sweep/experiment.h"
#include "tools/weir/formats/sweep/result.h"

namespace weir::tool::sweep {

WorkloadSummary summarise(const Experiment& experiment);

Host this_host();

// "0.9", "2", "0.583".
std::string load_text(double load);

// "10 messages and 2.00 kB", or "no limit".
std::string limits_text(std::optional<std::uint64_t> count, std::optional<std::uint64_t> bytes,
                        std::optional<std::uint64_t> disk_bytes = {});

}  // namespace weir::tool::sweep
