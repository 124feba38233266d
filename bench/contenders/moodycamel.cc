#include "bench/contenders/moodycamel.h"

namespace weir::bench {

const ContenderSource kMoodycamel([] {
  return Peer<MoodycamelRing>::contenders(moodycamel_facts());
});

}  // namespace weir::bench
