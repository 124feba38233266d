#include "tools/weir/base/cli/progress.h"

#include <algorithm>

#include "tools/weir/base/cli/console.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::cli {
namespace {

constexpr std::chrono::milliseconds kBarInterval(100);
constexpr std::chrono::seconds kLineInterval(1);

std::string progress_counts(const ProgressView& view) {
  std::string text = io::cat(view.done, "/", view.total);
  if (view.left) {
    const bool brief = *view.left < std::chrono::minutes(1);
    text += io::cat(
        ", ", brief ? io::cat(view.left->count(), " s") : io::format_duration(*view.left), " left");
  }
  return view.label.empty() ? text : io::cat(text, ": ", view.label);
}

}  // namespace

std::string progress_bar(const ProgressView& view, std::size_t width) {
  const std::size_t cells = std::min<std::size_t>(20, width / 5);
  const double share = static_cast<double>(std::min(view.done, view.total)) /
                       static_cast<double>(std::max<std::uint64_t>(view.total, 1));
  const auto filled = static_cast<std::size_t>(share * static_cast<double>(cells));
  const std::string line = io::cat(view.title, " [", std::string(filled, '#'),
                                   std::string(cells - filled, '-'), "] ", progress_counts(view));
  // Writing to the last column would wrap on some terminals.
  return io::ellipsize(io::escape_terminal(line), std::max<std::size_t>(width, 1) - 1);
}

std::string progress_line(const ProgressView& view) {
  return io::escape_terminal(io::cat(view.title, " ", progress_counts(view)));
}

Progress::Progress(std::string_view title, std::uint64_t total)
    : title_(title), total_(total), on_terminal_(internal::errors_go_to_terminal()) {}

Progress::~Progress() {
  if (on_terminal_) internal::set_status_line("");
}

void Progress::update(std::uint64_t done, std::string_view label) {
  const Clock::time_point now = Clock::now();
  const bool just_finished = done >= total_ && done_ < total_;
  if (done != done_) advanced_ = now;
  done_ = done;
  label_ = label;
  if (on_terminal_) return tick();
  if (shown_ && now - *shown_ < kLineInterval && !just_finished) return;
  shown_ = now;
  note(progress_line({title_, label_, done_, total_, time_left(now)}));
}

void Progress::tick() {
  const Clock::time_point now = Clock::now();
  if (!on_terminal_ || (shown_ && now - *shown_ < kBarInterval)) return;
  shown_ = now;
  internal::set_status_line(progress_bar({title_, label_, done_, total_, time_left(now)},
                                         internal::error_terminal_width()));
}

std::optional<std::chrono::seconds> Progress::time_left(Clock::time_point now) const {
  if (done_ == 0 || done_ >= total_) return std::nullopt;
  using Seconds = std::chrono::duration<double>;
  const Seconds step = Seconds(advanced_ - started_) / static_cast<double>(done_);
  const Seconds spent_on_this_step = std::min(Seconds(now - advanced_), step);
  const Seconds left = step * static_cast<double>(total_ - done_) - spent_on_this_step;
  return std::chrono::ceil<std::chrono::seconds>(std::clamp(left, Seconds(1), Seconds(1e9)));
}

}  // namespace weir::tool::cli
