// Weakens each memory order and removes each fence of the engine in turn. The checks must notice.
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <set>
#include <vector>

#include "tests/engine/checks/hunt.h"

namespace weir::test {
namespace {

struct Remark {
  std::string file;
  std::string statement;  // Part of its line.
  std::string programs;   // Part of the names of those that show it to be needed.
};

constexpr const char* kNotShown = "none";

const std::vector<Remark> kRemarks{
    // A light fence matters only if a heavy one comes at that very step.
    {"lane_push.h", "light_fence();  // Pairs with the heavy fences of a recall",
     "UnderAPush_Lanes"},
    {"lane_push.h", "light_fence();  // As in", "UnderAPush_Lanes"},
    {"leaving.h", "light_fence", "ShrinkUnderAPop"},
    {"ordered_push.h", "fence of shrink()", "ShrinkUnderAPush_Queue"},
    {"ordered_push.h", "fences of a skipper", "StoppedInPush_Queue"},
    {"visit.h", "light_fence", "ShrinkUnderAPush"},
    {"hub.h", "light_fence", "SleepUnderAPop"},
    {"level.h", "words_[1].store", "Reuse_Records"},
    {"callers.h", "mask_.", "Callers"},
    {"blocks.h", "parity.store", "Flushes_Records"},
    {"blocks.h", "newest_", "Flushes"},

    // These matter only if a block is reused between two loads of a flush, whose caller then races
    // with a taker of its former cells. The search has not met that.
    {"block.h", "kRelease", kNotShown},
    {"blocks.h", "word.store(other", kNotShown},
    {"pending_cells.h", "const track =", kNotShown},
    {"pending_cells.h", "origin =", kNotShown},
    {"pending_cells.h", "", "Flushes_Records"},

    // Weakened, these are still acquire or release. They differ only if a seq_cst load can miss a
    // seq_cst store that has run, or a load can see a store that has yet to, and in Relacy neither
    // happens.
    {"attention.h", "kSeqCst", kNotShown},
    {"blocks.h", "kSeqCst", kNotShown},
    {"callers.h", "kSeqCst", kNotShown},
    {"lane_budget.h", "kSeqCst", kNotShown},
    {"lane_tree.h", "kSeqCst", kNotShown},
    {"late_cells.h", "kSeqCst", kNotShown},
    {"shelf.h", "kSeqCst", kNotShown},
    {"level.h", "words_[1].load(kSeqCst)", kNotShown},
    {"level.h", "swap_two(words_, seen", kNotShown},
    {"level.h", "add_alone", kNotShown},
    {"signal.h", "} while (!sleepers_", kNotShown},
    {"callers.h", "slot.key.compare_exchange", kNotShown},
    {"callers.h", "[slot-freed]", kNotShown},
    // No program fails without these fences, perhaps since another stands close by.
    {"hold.h", "full_fence", kNotShown},
    {"core.h", "full_fence", kNotShown},
    {"hub.h", "full_fence();  // Pairs with that of a sleeper", kNotShown},
    {"late_cells.h", "full_fence", kNotShown},
    // No program has what these guard: a `consume` that throws, a sink that changes threads, a flow
    // that is freed, and a descriptor, which is in the kernel.
    {"core.h", "runs.load", kNotShown},
    {"leaving.h", "runs.fetch_sub", kNotShown},
    {"discard.h", "pending.", kNotShown},
    {"flow.h", "references_", kNotShown},
    {"descriptor.h", "", kNotShown},
    {"room_descriptor.h", "", kNotShown},
    {"watchers.h", "", kNotShown}};

// A site is "FILE:LINE", with FILE relative to the build folder or absolute.
const Remark* remark_on(const std::string& site) {
  const std::size_t colon = site.rfind(':');
  const std::size_t start = site.rfind("engine/include/");
  const std::string path = site.substr(start, colon - start);
  std::ifstream file(WEIR_SOURCE_DIR "/" + path);
  std::string line;
  for (int number = std::stoi(site.substr(colon + 1)); number > 0; --number)
    std::getline(file, line);
  const auto found = std::ranges::find_if(kRemarks, [&](const Remark& each) {
    return path.ends_with("/" + each.file) && line.find(each.statement) != std::string::npos;
  });
  return found != kRemarks.end() ? &*found : nullptr;
}

TEST(Weakening, EachOrderAndFenceIsNeeded) {
  ASSERT_EQ(report_of(hunt(kGlance)), "");
  std::size_t sites = 0;
  std::size_t not_shown = 0;
  std::set<const Remark*> used;
  for (const std::string& site : sim::ordered_sites()) {
    if (site.find("engine/include/") == std::string::npos) continue;  // A program's own.
    ++sites;
    const Remark* const remark = remark_on(site);
    used.insert(remark);
    const std::string programs = remark != nullptr ? remark->programs : "";
    if (programs == kNotShown) ++not_shown;
    if (programs == kNotShown || !is_chosen(site)) continue;
    EXPECT_TRUE(is_found_by_a_hunt(site.substr(site.rfind("weir/")), {site, programs}))
        << "a needless order, or a blind spot: " << site;
  }
  for (const Remark& each : kRemarks)
    EXPECT_TRUE(used.contains(&each)) << "no such site: " << each.file << ", " << each.statement;
  std::cout << sites << " orders and fences, " << not_shown << " of them not shown to be needed\n";
}

}  // namespace
}  // namespace weir::test
