// When each message came and went, and whether a queue that is not linearizable kept its promises.
//
// Only the beginning and the end of a call are known. So a message is surely queued from the end of
// the call that brought it to the beginning of the one that removed it, and is possibly queued
// during those calls too.
#pragma once

#include <cstdint>
#include <deque>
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
    bool evicted = false;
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
  };

  // Fails the execution unless every promise was kept. `stats` are those of the drained queue.
  void audit(const Stats& stats) const;
  [[noreturn]] void fail(const std::string& cause) const;

  std::vector<Limits> limits;  // All that the queue has had.
  bool is_fenced = false;      // A call happens before each that begins after its end.
  std::deque<Entry> calls{};
  std::deque<Message> messages{};
};

}  // namespace weir::test
