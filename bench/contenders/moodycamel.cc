#include "bench/contenders/moodycamel.h"

namespace weir::bench {

const ContenderSource kMoodycamel([] {
  std::vector<Contender> all = Peer<MoodycamelRing>::contenders(moodycamel_facts());
  Contender blocking = all.front();
  blocking.name += "-blocking";
  blocking.abilities = kCanShare | kCanSleep;
  blocking.only_sleeps = true;
  blocking.make = [](const Setup& setup) {
    return make_subject<Limited<BlockingMoodycamelRing, WordPayload>>(setup, Counting::kSplit);
  };
  all.push_back(std::move(blocking));
  return all;
});

}  // namespace weir::bench
