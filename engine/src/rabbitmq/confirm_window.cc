#include "weir/rabbitmq/confirm_window.h"

#include <array>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "rabbitmq/moment.h"
#include "rabbitmq/rules.h"
#include "rabbitmq/sequence_map.h"
#include "weir/internal/platform/lock.h"

namespace weir::rabbitmq {

struct ConfirmWindow::State {
  struct Pending {
    std::string id;
    std::uint64_t bytes;
    TimePoint deadline;
    bool returned;
  };
  using Map = internal::SequenceMap<Pending>;

  explicit State(const WindowOptions& given) : options(given) {}

  // A return has already told what became of it, even if its ack never comes.
  void settle(Map::Slot& slot, Fate fate, std::vector<Settlement>& settled) {
    Settlement& settlement = settled.emplace_back();
    settlement.id = std::move(slot.value->id);
    settlement.fate = slot.value->returned && fate != Fate::kRefused ? Fate::kReturned : fate;
    bytes -= slot.value->bytes;
    pending.erase(slot);
  }

  void confirm(std::uint64_t sequence, bool multiple, Fate fate, std::vector<Settlement>& settled) {
    if (!multiple) {
      if (Map::Slot* const slot = pending.find(sequence)) settle(*slot, fate, settled);
      return;
    }
    while (pending.size() > 0 && (sequence == 0 || pending.oldest()->number <= sequence)) {
      settle(*pending.oldest(), fate, settled);
    }
  }

  const WindowOptions options;
  weir::internal::Lock lock;
  Map pending;  // One timeout serves all, so deadlines rise with the numbers.
  std::uint64_t bytes = 0;
};

ConfirmWindow::ConfirmWindow(const WindowOptions& options)
    : state_(std::make_unique<State>(options)) {
  if (options.timeout && *options.timeout < Duration::zero()) {
    throw std::invalid_argument("weir: the window's timeout is negative");
  }
}

ConfirmWindow::~ConfirmWindow() = default;

Admission ConfirmWindow::admit(std::string_view id, std::uint64_t bytes) {
  const WindowOptions& options = state_->options;
  const std::uint64_t max_count = options.max_count.value_or(internal::kUnlimited);
  const std::uint64_t max_bytes = options.max_bytes.value_or(internal::kUnlimited);
  if (max_count == 0 || bytes > max_bytes) return {PushStatus::kTooLarge};

  const std::lock_guard guard(state_->lock);
  if (state_->pending.size() >= max_count) return {PushStatus::kCountLimit};
  if (bytes > max_bytes - state_->bytes) return {PushStatus::kByteLimit};
  const TimePoint deadline = options.timeout
                                 ? internal::Moment(options.clock).after(*options.timeout)
                                 : internal::kNoDeadline;
  const std::uint64_t sequence =
      state_->pending.append(State::Pending{std::string(id), bytes, deadline, false}).number;
  state_->bytes += bytes;
  return {PushStatus::kAccepted, sequence};
}

bool ConfirmWindow::mark_returned(std::string_view id) {
  const std::lock_guard guard(state_->lock);
  State::Map& pending = state_->pending;
  for (auto* slot = pending.oldest(); slot != nullptr; slot = pending.after(slot->number)) {
    if (slot->value->id == id && !std::exchange(slot->value->returned, true)) return true;
  }
  return false;
}

void ConfirmWindow::ack(std::uint64_t sequence, bool multiple, std::vector<Settlement>& settled) {
  const std::lock_guard guard(state_->lock);
  state_->confirm(sequence, multiple, Fate::kConfirmed, settled);
}

void ConfirmWindow::nack(std::uint64_t sequence, bool multiple, std::vector<Settlement>& settled) {
  const std::lock_guard guard(state_->lock);
  state_->confirm(sequence, multiple, Fate::kRefused, settled);
}

void ConfirmWindow::expire(std::vector<Settlement>& settled) {
  const std::lock_guard guard(state_->lock);
  internal::Moment now(state_->options.clock);
  State::Map& pending = state_->pending;
  while (pending.size() > 0 && now.has_reached(pending.oldest()->value->deadline)) {
    state_->settle(*pending.oldest(), Fate::kUncertain, settled);
  }
}

void ConfirmWindow::channel_lost(std::vector<Settlement>& settled) {
  const std::lock_guard guard(state_->lock);
  state_->confirm(0, true, Fate::kUncertain, settled);
  state_->pending = {};
}

std::uint64_t ConfirmWindow::pending() const {
  const std::lock_guard guard(state_->lock);
  return state_->pending.size();
}

std::uint64_t ConfirmWindow::pending_bytes() const {
  const std::lock_guard guard(state_->lock);
  return state_->bytes;
}

std::optional<TimePoint> ConfirmWindow::next_deadline() const {
  const std::lock_guard guard(state_->lock);
  const auto* const oldest = state_->pending.oldest();
  if (oldest == nullptr || oldest->value->deadline == internal::kNoDeadline) return std::nullopt;
  return oldest->value->deadline;
}

std::string_view to_string(Fate fate) noexcept {
  constexpr std::array<std::string_view, 4> kNames{"confirmed", "returned", "refused", "uncertain"};
  return kNames[static_cast<std::size_t>(fate)];
}

}  // namespace weir::rabbitmq
