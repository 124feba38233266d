#include "tests/engine/checks/history.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <sstream>

namespace weir::test {
namespace {

using Kind = Event::Kind;

std::vector<std::uint64_t> ids_of(const std::vector<SequentialQueue::Message>& messages) {
  std::vector<std::uint64_t> ids;
  for (const auto& message : messages) ids.push_back(message.id);
  return ids;
}

// False if the model answers otherwise.
bool play(const Event& event, SequentialQueue& model) {
  switch (event.kind) {
    case Kind::kPush:
      return model.try_push(event.message) == event.status;
    case Kind::kPop:
      return ids_of(model.try_pop_batch({.max_count = 1})) == event.taken;
    case Kind::kSetLimits:
      model.set_limits(event.limits);
      break;
    case Kind::kClose:
      model.close();
      break;
    case Kind::kExpire:
    case Kind::kMayExpire:
      model.expire();
      break;
  }
  return true;
}

// Wing and Gong's search, remembering the states that led nowhere. It keeps its own stack, because
// the simulator's threads have small ones.
class OrderSearch {
 public:
  explicit OrderSearch(const History& history) : history_(history) {
    for (const Event& event : history.events) threads_[event.thread].push_back(&event);
    for (const auto& loss : history.losses) lost_[loss.id] = loss.reason;
    for (const Event& event : history.events) {
      for (const std::uint64_t id : event.taken) delivery_.try_emplace(id, &event);
    }
  }

  bool succeeds() {
    std::vector<State> open{{SequentialQueue(history_.limits)}};
    open.back().model.set_time(history_.now);
    while (!open.empty()) {
      const State state = std::move(open.back());
      open.pop_back();
      std::uint64_t first_end = UINT64_MAX;
      for (std::size_t i = 0; i < kThreads; ++i) {
        if (const Event* event = next(state, i)) first_end = std::min(first_end, event->ended);
      }
      if (first_end == UINT64_MAX && state.model.losses().size() == history_.losses.size())
        return true;
      for (std::size_t i = 0; i < kThreads; ++i) {
        const Event* const event = next(state, i);
        if (event == nullptr || event->began > first_end) continue;
        State after = state;
        ++after.done[i];
        if (event->kind == Kind::kMayExpire && is_promising(after)) open.push_back(after);
        if (play(*event, after.model) && is_promising(after)) open.push_back(std::move(after));
      }
    }
    return false;
  }

 private:
  static constexpr std::size_t kThreads = 4;

  struct State {
    SequentialQueue model;
    std::array<std::size_t, kThreads> done{};
  };

  [[nodiscard]] const Event* next(const State& state, std::size_t thread) const {
    return state.done[thread] < threads_[thread].size() ? threads_[thread][state.done[thread]]
                                                        : nullptr;
  }

  [[nodiscard]] bool was_lost(const SequentialQueue::Loss& loss) const {
    const auto found = lost_.find(loss.id);
    if (found == lost_.end()) return false;
    const bool refused =
        found->second == DropReason::kRefused || loss.reason == DropReason::kRefused;
    return found->second == loss.reason || (!history_.compare_reasons && !refused);
  }

  // False for a state that was seen before, or that the rest of the history already rules out.
  bool is_promising(const State& state) {
    const SequentialQueue& model = state.model;
    if (!std::all_of(model.losses().begin(), model.losses().end(),
                     [this](auto& loss) { return was_lost(loss); })) {
      return false;
    }
    std::vector<std::uint64_t> key(state.done.begin(), state.done.end());
    key.insert(key.end(), {model.losses().size(), model.limits().max_count.value_or(-1),
                           model.limits().max_bytes.value_or(-1),
                           static_cast<std::uint64_t>(model.limits().overflow)});
    std::uint64_t latest_start = 0;
    for (const auto& message : model.messages()) {
      key.push_back(message.id);
      const auto delivery = delivery_.find(message.id);
      if (delivery == delivery_.end()) continue;
      if (delivery->second->ended < latest_start) return false;
      latest_start = std::max(latest_start, delivery->second->began);
    }
    return seen_.insert(std::move(key)).second;
  }

  const History& history_;
  std::array<std::vector<const Event*>, kThreads> threads_;
  std::map<std::uint64_t, DropReason> lost_;
  std::map<std::uint64_t, const Event*> delivery_;
  std::set<std::vector<std::uint64_t>> seen_;
};

std::ostream& operator<<(std::ostream& out, const Limits& limits) {
  return out << to_string(limits.overflow) << " count "
             << static_cast<std::int64_t>(limits.max_count.value_or(-1)) << " bytes "
             << static_cast<std::int64_t>(limits.max_bytes.value_or(-1));
}

}  // namespace

bool is_linearizable(const History& history) { return OrderSearch(history).succeeds(); }

std::string describe(const History& history) {
  constexpr std::array kNames{"push", "pop", "set_limits", "close", "expire", "may expire"};
  std::ostringstream out;
  out << history.limits << '\n';
  for (const Event& event : history.events) {
    out << "thread " << event.thread << " [" << event.began << ", " << event.ended << "] "
        << kNames[static_cast<std::size_t>(event.kind)];
    if (event.kind == Kind::kSetLimits) out << ' ' << event.limits;
    if (event.kind == Kind::kPush) {
      out << " #" << event.message.id << " of " << event.message.bytes << " bytes"
          << (event.message.deadline && *event.message.deadline <= history.now ? ", overdue: "
                                                                               : ": ")
          << to_string(event.status);
    }
    for (const std::uint64_t id : event.taken) out << " #" << id;
    out << '\n';
  }
  for (const auto& loss : history.losses) out << to_string(loss.reason) << " #" << loss.id << '\n';
  return out.str();
}

}  // namespace weir::test
