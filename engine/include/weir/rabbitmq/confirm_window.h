// A publisher's record of what it has sent and the broker has not yet confirmed.
//
// It knows nothing of the model, so it serves a real client too. Every admitted publication is
// settled exactly once. Memory follows what is pending.
// Threads: any. Admit and publish in the same order, since the broker counts as the window does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/clock.h"
#include "weir/internal/no_options.h"
#include "weir/results.h"
#include "weir/saturating.h"

namespace weir::rabbitmq {

enum class Fate : std::uint8_t {
  kConfirmed,
  kReturned,   // Acked, but it matched no queue.
  kRefused,    // Nacked. Some queues may hold it all the same.
  kUncertain,  // No answer came. It may or may not have arrived: retry it under the same id.
};

std::string_view to_string(Fate fate) noexcept;

struct Settlement {
  std::string id;
  Fate fate = Fate::kUncertain;

  friend bool operator==(const Settlement&, const Settlement&) = default;
};

// Unset means no limit.
struct WindowOptions {
  std::optional<std::uint64_t> max_count = 1000;
  std::optional<std::uint64_t> max_bytes{};
  std::optional<Saturating<Duration>> timeout{};
  const Clock* clock = nullptr;  // Null is the steady clock.
};

struct Admission {
  PushStatus status = PushStatus::kAccepted;  // Or kTooLarge, kCountLimit, kByteLimit.
  std::uint64_t sequence = 0;

  [[nodiscard]] bool accepted() const noexcept { return status == PushStatus::kAccepted; }
};

class ConfirmWindow {
 public:
  // Throws std::invalid_argument for a negative timeout.
  explicit ConfirmWindow(const WindowOptions& options = {});
  explicit ConfirmWindow(weir::internal::NoOptions /*empty_braces*/) : ConfirmWindow() {}
  ConfirmWindow(const ConfirmWindow&) = delete;
  ConfirmWindow& operator=(const ConfirmWindow&) = delete;
  ~ConfirmWindow();

  // Call before each publish, and publish only if it is accepted. Sequence numbers start at 1.
  [[nodiscard]] Admission admit(std::string_view id, std::uint64_t bytes);

  // basic.return, which comes before the ack and has no sequence number. Marks the oldest pending
  // publication with that id that is not yet marked; false if there is none.
  bool mark_returned(std::string_view id);

  // Each of these appends what it settles to `settled`, oldest first.

  // With `multiple`, all through `sequence`, or all for 0. A late or repeated one is ignored.
  void ack(std::uint64_t sequence, bool multiple, std::vector<Settlement>& settled);
  void nack(std::uint64_t sequence, bool multiple, std::vector<Settlement>& settled);
  // Those past their deadline.
  void expire(std::vector<Settlement>& settled);
  // All that is pending. Numbers start again at 1, so pass on no more of the old channel's
  // confirms.
  void channel_lost(std::vector<Settlement>& settled);

  [[nodiscard]] std::uint64_t pending() const;
  [[nodiscard]] std::uint64_t pending_bytes() const;
  [[nodiscard]] std::optional<TimePoint> next_deadline() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::rabbitmq
