// A process that takes a whole CPU and churns the caches, for as long as this object lives.
#pragma once

#include <sys/types.h>

#include <absl/status/status.h>

namespace weir::tool::gate {

class BusyNeighbour {
 public:
  BusyNeighbour() = default;
  BusyNeighbour(const BusyNeighbour&) = delete;
  BusyNeighbour& operator=(const BusyNeighbour&) = delete;
  ~BusyNeighbour();

  absl::Status start();

 private:
  pid_t pid_ = 0;
};

}  // namespace weir::tool::gate
