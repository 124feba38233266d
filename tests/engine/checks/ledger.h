// When each message came and went, and whether the queue kept its promises.
//
// Only the beginning and the end of a call are known. So a message is surely queued from the end of
// the call that brought it to the beginning of the one that removed it, and is possibly queued
// during those calls too.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "weir/options.h"
#include "weir/results.h"
#include "weir/stats.h"

namespace weir::test {

struct Ledger {
  struct Entry {
    std::string name;
    unsigned thread = 0;
    std::uint64_t began = 0;
    std::uint64_t ended = 0;
    bool found_nothing = false;
    bool found_drained = false;
    bool holds_no_credit = false;  // It is of a kind that never has any in hand.
  };

  struct Message {
    std::uint64_t id = 0;
    std::uint64_t bytes = 0;
    unsigned stream = 0;  // Messages of one stream are pushed one after another.
    PushStatus status = PushStatus::kAccepted;
    std::vector<const Entry*> arrivals{};    // Its push, and then each giving back.
    std::vector<const Entry*> departures{};  // Each pop, take or loss.
    const Entry* end = nullptr;              // The call that freed its room.
    std::uint64_t Stats::*fate = nullptr;
    bool is_withdrawn = false;  // Its push threw, or its batch ended before it.

    [[nodiscard]] bool is_accepted() const {
      return status == PushStatus::kAccepted && !is_withdrawn;
    }
  };

  // The first promise that was broken, or nothing. `stats` are those of the drained queue.
  [[nodiscard]] std::string audit(const std::optional<Stats>& stats) const;
  [[nodiscard]] std::string describe() const;

  std::vector<Limits> limits;  // All that the queue has had.
  bool is_fenced = false;      // A call happens before each that begins after its end.
  bool has_one_order = false;
  std::uint64_t most_lot = 0;    // Messages that a lane may pay for ahead, if it has lanes.
  bool skips_cells = false;      // Then a push whose cell was skipped may hold two places.
  bool has_exact_empty = false;  // A pop finds nothing only if the whole queue was empty.
  std::deque<Entry> calls{};
  std::deque<Message> messages{};
};

}  // namespace weir::test
