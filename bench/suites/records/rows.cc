// The queue's working cases again, with records of bytes for messages.
#include <string>
#include <vector>

#include "bench/suites/queue/rows.h"
#include "bench/suites/records/text.h"

namespace weir::bench {
namespace {

constexpr const char* kPayload = "20-2000B";

const std::vector<Contender>& record_contenders() {
  static const std::vector<Contender> kAll = [] {
    std::vector<Contender> all = string_carriers();
    all.insert(all.begin(), weir_records());
#ifdef WEIR_BENCH_HAS_QUILL
    all.push_back(quill_records());
#endif
    for (Contender& each : all) each.own_payload = kPayload;
    return all;
  }();
  return kAll;
}

Case with_records(const Case& working) {
  Case contest = working;
  Setup& setup = contest.traffic.setup;
  setup.own_payload = kPayload;
  setup.sizes = {.smallest = TextPayload::kSmallest, .mask = 0};
  contest.name =
      "records/" + case_name(working.name.substr(0, working.name.find('/')), contest.traffic);
  contest.suites &= kGate | kSmoke;
  return contest;
}

void add_record_rows(Registry& registry) {
  Target peers{.title = "RecordQueue: eight working cases against std::string, geometric mean",
               .comparisons = {},
               .must = 2,
               .combine = Combine::kGeometricMean};
  Target quill{.title = "RecordQueue: working cases against quill's bare ring, geometric mean",
               .comparisons = {},
               .must = 0.8,
               .aim = 1,
               .combine = Combine::kGeometricMean};
  for (const Case& working : queue_cases(registry.topology())) {
    if (working.headline != Headline::kWorking) continue;
    const Case contest = with_records(working);
    const std::string ours = contest.name + "/" + record_contenders().front().name;
    peers.comparisons.push_back({ours, contest.name + "/" + kBestPeer});
    for (const Contender& contender : record_contenders()) {
      if (add_row(registry, contest, contender) && contender.guarantees.role == Role::kBare)
        quill.comparisons.push_back({ours, contest.name + "/" + contender.name});
    }
  }
  registry.add(std::move(peers));
  if (!quill.comparisons.empty()) registry.add(std::move(quill));
}

const RowSource kRecordRows(add_record_rows, 10);

}  // namespace
}  // namespace weir::bench
