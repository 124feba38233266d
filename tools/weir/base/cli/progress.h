// Progress on standard error: a bar with the time left on a terminal, and plain lines elsewhere.
// It starts no thread, so it disturbs no measurement. Use it from one thread.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir::tool::cli {

class Progress {
 public:
  // `total` steps of about the same length.
  Progress(std::string_view title, std::uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  // Removes the bar.
  ~Progress();

  // `done` steps have finished, and `label` is under way. Away from a terminal, this prints a line
  // for the first and the last step and otherwise at most one a second.
  void update(std::uint64_t done, std::string_view label = {});
  void advance(std::string_view label = {}) { update(done_ + 1, label); }
  void set_total(std::uint64_t total) { total_ = total; }
  // Redraws the bar during a long step.
  void tick();

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<std::chrono::seconds> time_left(Clock::time_point now) const;

  std::string title_;
  std::string label_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point advanced_ = started_;
  std::optional<Clock::time_point> shown_;
};

// What Progress shows at one moment.
struct ProgressView {
  std::string_view title;
  std::string_view label;
  std::uint64_t done = 0;
  std::uint64_t total = 0;
  std::optional<std::chrono::seconds> left;
};

std::string progress_bar(const ProgressView& view, std::size_t width);
std::string progress_line(const ProgressView& view);

}  // namespace weir::tool::cli
