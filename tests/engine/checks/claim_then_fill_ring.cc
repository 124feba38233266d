#include <array>

#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/recorded_queue.h"
#include "tests/engine/checks/recorder.h"

namespace weir::test {
namespace {

constexpr std::uint64_t kCells = 2;
constexpr std::memory_order kOrder = std::memory_order::seq_cst;

class ClaimThenFillRing final : public RecordedQueue {
 public:
  void call(Call call) override {
    recorder_.record([&] { return std::vector{call == Call::kPush ? push() : pop()}; });
  }
  void check() override { recorder_.check(); }

 private:
  struct Cell {
    ModelAtomic<std::uint64_t> turn{0};  // Twice the lap, plus one while it is full.
    std::uint64_t id = 0;
  };

  // Null if the next cell is not ready for this side.
  Cell* claim(ModelAtomic<std::uint64_t>& side, std::uint64_t parity) {
    for (;;) {
      std::uint64_t position = side.load(kOrder);
      Cell& cell = cells_[position % kCells];
      if (cell.turn.load(kOrder) < position / kCells * 2 + parity) return nullptr;
      if (side.compare_exchange_strong(position, position + 1, kOrder,
                                       std::memory_order::relaxed)) {
        return &cell;
      }
    }
  }

  Event push() {
    Event event{
        .kind = Event::Kind::kPush, .message = {++last_id_}, .status = PushStatus::kCountLimit};
    if (Cell* const cell = claim(tail_, 0)) {
      cell->id = event.message.id;
      cell->turn.fetch_add(1, kOrder);
      event.status = PushStatus::kAccepted;
    }
    return event;
  }

  Event pop() {
    Event event{.kind = Event::Kind::kPop};
    if (Cell* const cell = claim(head_, 1)) {
      event.taken = {cell->id};
      cell->turn.fetch_add(1, kOrder);
    }
    return event;
  }

  std::array<Cell, kCells> cells_;
  ModelAtomic<std::uint64_t> head_{0};
  ModelAtomic<std::uint64_t> tail_{0};
  std::uint64_t last_id_ = 0;
  Recorder recorder_{{{.max_count = kCells}}};
};

}  // namespace

std::unique_ptr<RecordedQueue> make_claim_then_fill_ring(const QueueSetup& /*setup*/) {
  return std::make_unique<ClaimThenFillRing>();
}

}  // namespace weir::test
