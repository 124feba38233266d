#include <deque>

#include "tests/engine/checks/model_sync.h"
#include "tests/engine/checks/subject.h"

namespace weir::test {
namespace {

constexpr std::memory_order kOrder = std::memory_order::seq_cst;

class ClaimThenFillRing final : public PlainSubject {
 public:
  explicit ClaimThenFillRing(std::size_t cells) : cells_(cells) {}

  PushStatus push(const Offer& offer) override {
    Cell* const cell = claim(tail_, 0);
    if (cell == nullptr) return PushStatus::kCountLimit;
    cell->id = offer.id;
    cell->turn.fetch_add(1, kOrder);
    return PushStatus::kAccepted;
  }

  std::optional<std::uint64_t> pop(bool /*waits*/) override {
    Cell* const cell = claim(head_, 1);
    if (cell == nullptr) return std::nullopt;
    const std::uint64_t id = cell->id;
    cell->turn.fetch_add(1, kOrder);
    return id;
  }

 private:
  struct Cell {
    ModelAtomic<std::uint64_t> turn{0};  // Twice the lap, plus one while it is full.
    std::uint64_t id = 0;
  };

  // Null if the next cell is not ready for this side.
  Cell* claim(ModelAtomic<std::uint64_t>& side, std::uint64_t parity) {
    for (;;) {
      std::uint64_t position = side.load(kOrder);
      Cell& cell = cells_[position % cells_.size()];
      if (cell.turn.load(kOrder) < position / cells_.size() * 2 + parity) return nullptr;
      if (side.compare_exchange_strong(position, position + 1, kOrder, std::memory_order::relaxed))
        return &cell;
    }
  }

  std::deque<Cell> cells_;
  ModelAtomic<std::uint64_t> head_{0};
  ModelAtomic<std::uint64_t> tail_{0};
};

}  // namespace

std::unique_ptr<PlainSubject> make_claim_then_fill_ring(std::size_t cells) {
  return std::make_unique<ClaimThenFillRing>(cells);
}

}  // namespace weir::test
