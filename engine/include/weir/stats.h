// A queue's statistics.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "weir/results.h"

namespace weir {

// `count` and `bytes` are one snapshot. The counters only grow, modulo 2^64, and are exact while
// no call is in progress: then accepted = delivered + evicted + expired + count, in bytes too.
struct Stats {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  std::uint64_t accepted = 0;
  std::uint64_t delivered = 0;
  std::uint64_t evicted = 0;
  std::uint64_t expired = 0;
  std::uint64_t rejected = 0;

  std::uint64_t accepted_bytes = 0;
  std::uint64_t delivered_bytes = 0;
  std::uint64_t evicted_bytes = 0;
  std::uint64_t expired_bytes = 0;
  std::uint64_t rejected_bytes = 0;

  // High-water marks of `count` and `bytes`.
  std::uint64_t peak_count = 0;
  std::uint64_t peak_bytes = 0;

  // How far the backlog is past its limits now, and how many pushes kGrow took past them.
  std::uint64_t excess_count = 0;
  std::uint64_t excess_bytes = 0;
  std::uint64_t accepted_over_limit = 0;

  // `rejected`, split by answer. Read it through rejected_for().
  std::array<std::uint64_t, kPushStatusCount> rejections{};

  // The part of `rejected` that kDropIncoming took from the caller. Other refusals lose nothing.
  std::uint64_t dropped = 0;
  std::uint64_t dropped_bytes = 0;
  // The part of `evicted` that a newer value replaced, in a flow that keeps only the latest.
  std::uint64_t replaced = 0;
  std::uint64_t replaced_bytes = 0;

  [[nodiscard]] std::uint64_t rejected_for(PushStatus status) const noexcept {
    return rejections[static_cast<std::size_t>(status)];
  }

  // Peaks add too, so the sum's are an upper bound: the parts may have peaked at different times.
  Stats& operator+=(const Stats& other) noexcept {
    for (const auto member : {&Stats::count,
                              &Stats::bytes,
                              &Stats::accepted,
                              &Stats::delivered,
                              &Stats::evicted,
                              &Stats::expired,
                              &Stats::rejected,
                              &Stats::accepted_bytes,
                              &Stats::delivered_bytes,
                              &Stats::evicted_bytes,
                              &Stats::expired_bytes,
                              &Stats::rejected_bytes,
                              &Stats::peak_count,
                              &Stats::peak_bytes,
                              &Stats::excess_count,
                              &Stats::excess_bytes,
                              &Stats::accepted_over_limit,
                              &Stats::dropped,
                              &Stats::dropped_bytes,
                              &Stats::replaced,
                              &Stats::replaced_bytes}) {
      this->*member += other.*member;
    }
    for (std::size_t i = 0; i < kPushStatusCount; ++i) rejections[i] += other.rejections[i];
    return *this;
  }
};

}  // namespace weir
