// Remembers the latest message ids at a destination, so that a publisher's retry is harmless.
//
// A duplicate is caught if fewer than `capacity` new ids have come since its original.
// Threads: any. Of several calls with one id, exactly one is told that it is the first.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace weir::rabbitmq {

class DuplicateFilter {
 public:
  // Throws std::invalid_argument for 0. Memory follows the ids that it holds.
  explicit DuplicateFilter(std::size_t capacity);
  DuplicateFilter(const DuplicateFilter&) = delete;
  DuplicateFilter& operator=(const DuplicateFilter&) = delete;
  ~DuplicateFilter();

  // True if the id is new, which it then is no longer.
  [[nodiscard]] bool first_time(std::string_view id);
  // For a message whose processing failed: its next delivery is a first time again.
  void forget(std::string_view id);

  [[nodiscard]] std::size_t size() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::rabbitmq
