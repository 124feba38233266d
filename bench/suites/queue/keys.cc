#include "bench/suites/queue/keys.h"

#include <algorithm>
#include <string>

#include "bench/stats/random.h"
#include "weir/placement.h"

namespace weir::bench {
namespace {

constexpr std::size_t kKeysInUse = 256;
constexpr std::size_t kKeysDrawn = 1024;

// More than are in use, so that one can be found for every shard.
const std::vector<std::string>& key_texts() {
  static const std::vector<std::string> kTexts = [] {
    std::vector<std::string> texts;
    for (int i = 1000; i < 5000; ++i) texts.push_back("sensors/" + std::to_string(i));
    return texts;
  }();
  return kTexts;
}

}  // namespace

std::vector<Key> draw_keys(Keys keys, std::size_t shards, std::size_t producer,
                           std::uint64_t seed) {
  const auto key = [shards](const std::string& text) {
    return Key{.text = text, .shard = shard_of(text, shards)};
  };
  if (keys == Keys::kOwn) {
    for (const std::string& text : key_texts()) {
      if (key(text).shard == producer % shards) return {key(text)};
    }
  }

  std::vector<std::uint64_t> cumulative;
  std::uint64_t total = 0;
  for (std::uint64_t rank = 1; rank <= kKeysInUse; ++rank) {
    total += 1'000'000 / (keys == Keys::kSkewed ? rank : 1);
    cumulative.push_back(total);
  }
  Random random(seed, producer);
  std::vector<Key> drawn;
  while (drawn.size() < kKeysDrawn) {
    const auto found = std::upper_bound(cumulative.begin(), cumulative.end(), random.below(total));
    drawn.push_back(key(key_texts()[static_cast<std::size_t>(found - cumulative.begin())]));
  }
  return drawn;
}

}  // namespace weir::bench
