// The ledger, on histories that are written out here.
#include "tests/engine/checks/ledger.h"

#include <gtest/gtest.h>

namespace weir::test {
namespace {

// While another thread pushes a byte, a push of `bytes` is refused by a limit of 10.
std::string audit_refusal_of(std::uint64_t bytes, std::uint64_t most_lot) {
  Ledger ledger{{{.max_bytes = 10}}, true, false, most_lot};
  ledger.calls = {{"push", 0, 1, 4}, {"push", 1, 2, 3}, {"pop", 0, 5, 6}};
  const Ledger::Entry* const pop = &ledger.calls[2];
  ledger.messages = {
      {1, 1, 1, PushStatus::kAccepted, {&ledger.calls.front()}, {pop}, pop, &Stats::delivered},
      {2, bytes, 2, PushStatus::kByteLimit, {&ledger.calls[1]}}};
  return ledger.audit(std::nullopt);
}

TEST(Ledger, AllowsAnEarlyRefusalOnlyByWhatACallInProgressCanHold) {
  const std::string early = "#2 was refused though there was room, or a victim";
  EXPECT_EQ(audit_refusal_of(10, 0), "");
  EXPECT_EQ(audit_refusal_of(9, 0), early);
  EXPECT_EQ(audit_refusal_of(5, 2), "");
  EXPECT_EQ(audit_refusal_of(4, 2), early);
}

}  // namespace
}  // namespace weir::test
