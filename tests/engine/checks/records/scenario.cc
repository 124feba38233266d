#include "tests/engine/checks/records/scenario.h"

#include <array>

#include "tests/engine/checks/model_sync.h"
#include "weir/record_queue.h"

namespace weir::test {
namespace {

using Bytes = std::span<const std::byte>;

// Every byte of a record is its number, and every touch of one is watched for races.
class AuditedRecords : public sim::Scenario {
 public:
  void check() override {
    while (queue_.try_pop([this](Bytes record) { note(record); })) {
    }
    if (out_ != in_) sim::fail("a record was lost or duplicated");
    const Stats stats = queue_.stats();
    if (stats.count != 0 || stats.accepted_bytes != stats.delivered_bytes + stats.evicted_bytes)
      sim::fail("the statistics are wrong at rest");
    if (queue_.closed()) return;
    queue_.set_limits({.max_bytes = kLimit});
    if (!queue_.push(kLimit, [](std::span<std::byte>) {}).accepted()) sim::fail("credit was lost");
  }

 protected:
  static constexpr std::uint64_t kLimit = 16;
  enum class Fill : std::uint8_t { kPlain, kThrows, kPushesToo };

  explicit AuditedRecords(Overflow overflow)
      : queue_((ModelSync::choose_machine(), Options{.max_bytes = kLimit, .overflow = overflow}),
               [this](Bytes lost, DropReason) { note(lost); }) {}

  // Sizes up to 2 share slabs, and larger ones may have their own.
  bool push(Fill how = Fill::kPlain, bool is_ordered = true) {
    const std::size_t number = ++numbers_;
    size_[number] = 1 + sim::random(sim::random(3) == 0 ? 4 : 2);
    lane_[number] = is_ordered ? sim::thread_index() : sim::kMaxThreads;
    const auto fill = [&](std::span<std::byte> room) {
      if (how == Fill::kPushesToo) push(Fill::kPlain, false);
      for (std::byte& each : room) touch(each), each = static_cast<std::byte>(number);
      if (how == Fill::kThrows) throw how;
    };
    try {
      return (in_[number] = queue_.push(size_[number], fill).accepted() ? 1 : 0) == 1;
    } catch (Fill) {
      return true;
    }
  }

  auto reader() {
    return [this](Bytes record) {
      const std::size_t number = note(record);
      std::size_t& last = last_[sim::thread_index()][lane_[number]];
      if (lane_[number] != sim::kMaxThreads && number < last) sim::fail("a lane's order was lost");
      last = number;
    };
  }

  BasicRecordQueue<ModelSync> queue_;

 private:
  static void touch(const std::byte& byte) {
    sim::step();
    sim::note_write(&byte, sim::Site::here());
  }

  std::size_t note(Bytes record) {
    const auto number = record.empty() ? 0 : static_cast<std::size_t>(record[0]);
    if (number == 0 || record.size() != size_[number]) sim::fail("a record has the wrong size");
    for (const std::byte& each : record) {
      touch(each);
      if (each != static_cast<std::byte>(number)) sim::fail("a record was overwritten");
    }
    ++out_[number];
    return number;
  }

  std::size_t numbers_ = 0;
  std::array<std::size_t, 256> size_{}, lane_{}, in_{}, out_{};
  std::array<std::array<std::size_t, sim::kMaxThreads + 1>, sim::kMaxThreads> last_{};
};

class Racing final : public AuditedRecords {
 public:
  Racing() : AuditedRecords(sim::random(2) == 0 ? Overflow::kReject : Overflow::kDropOldest) {}

  void thread(unsigned index) override {
    if (sim::random(2) == 0) sim::stall_after(sim::random(200));
    for (unsigned calls = 0; calls < 10; ++calls) {
      const unsigned choice = sim::random(20);
      if (index >= producers_) {
        choice == 0 ? queue_.shrink() : void(queue_.try_pop(reader()));
        sim::yield();
      } else {
        push(choice < 2 ? Fill::kThrows : choice == 2 ? Fill::kPushesToo : Fill::kPlain);
      }
    }
  }

 private:
  const unsigned producers_ = 1 + sim::random(3);
};

class Waiting final : public AuditedRecords {
 public:
  Waiting() : AuditedRecords(Overflow::kBlock) {}

  // The producer that closes the queue may do so during the other's push.
  void thread(unsigned index) override {
    if (index < 2) {
      for (unsigned calls = sim::random(8); calls > 0; --calls)
        push(sim::random(6) == 0 ? Fill::kThrows : Fill::kPlain);
      if (index == 0) queue_.close();
    } else {
      while (queue_.pop(reader()) == PopStatus::kDelivered) {
      }
    }
  }

  void check() override {
    if (!queue_.empty()) sim::fail("a pop said that the queue was drained");
    AuditedRecords::check();
  }
};

class Stopped final : public AuditedRecords {
 public:
  Stopped(RecordCall call, unsigned step, bool* reached)
      : AuditedRecords(Overflow::kDropOldest), call_(call), step_(step), reached_(reached) {}

  void thread(unsigned index) override {
    if (index == 0) return stop_in_call();
    if (index == 3) return;
    sim::wait_until_stopped();
    while (finished_ + 1 < index) sim::yield();
    sim::full_fence();
    for (unsigned rounds = 0; rounds < 8; ++rounds) {
      const bool accepted = push();
      if (accepted && !queue_.try_pop(reader())) sim::fail("a stopped thread hides a record");
      any_accepted_ = any_accepted_ || accepted;
    }
    sim::full_fence();
    if (++finished_ < 2) return;
    if (!any_accepted_) sim::fail("a stopped thread keeps every record out");
    sim::resume_stopped();
  }

 private:
  void stop_in_call() {
    for (unsigned calls = sim::random(12); calls > 0; --calls) push();
    sim::full_fence();
    sim::stop_after(step_);
    call_ == RecordCall::kPop ? queue_.try_pop(reader())
                              : push(call_ == RecordCall::kThrow ? Fill::kThrows : Fill::kPlain);
    if (sim::cancel_stop()) *reached_ = true;
  }

  const RecordCall call_;
  const unsigned step_;
  bool* const reached_;
  unsigned finished_ = 0;
  bool any_accepted_ = false;
};

}  // namespace

std::unique_ptr<sim::Scenario> racing_records() { return std::make_unique<Racing>(); }
std::unique_ptr<sim::Scenario> waiting_for_records() { return std::make_unique<Waiting>(); }
std::unique_ptr<sim::Scenario> stopped_in_a_record(RecordCall call, unsigned step, bool* reached) {
  return std::make_unique<Stopped>(call, step, reached);
}

}  // namespace weir::test
