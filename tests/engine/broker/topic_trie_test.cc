#include "broker/topic_trie.h"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <span>

#include "absl/strings/str_join.h"

namespace weir::internal {
namespace {

using Words = std::vector<std::string>;
using Patterns = std::multiset<std::string>;

Patterns matches(const TopicTrie<std::string>& trie, std::string_view topic) {
  Patterns found;
  trie.match(topic, [&](const std::string& pattern) { found.insert(pattern); });
  return found;
}

bool by_definition(std::span<const std::string> pattern, std::span<const std::string> key) {
  if (pattern.empty()) return key.empty();
  if (pattern[0] == "#") {
    return by_definition(pattern.subspan(1), key) ||
           (!key.empty() && by_definition(pattern, key.subspan(1)));
  }
  return !key.empty() && (pattern[0] == "*" || pattern[0] == key[0]) &&
         by_definition(pattern.subspan(1), key.subspan(1));
}

TEST(TopicTrie, FindsEachMatchingAmqpPatternOnce) {
  std::mt19937 random(1);
  const auto draw = [&] {
    const Words alphabet{"a", "b", "", "*", "#"};
    Words words(random() % 5);
    for (std::string& word : words) word = alphabet[random() % alphabet.size()];
    return words == Words{""} ? Words{} : words;
  };
  TopicTrie<std::string> trie(kAmqpTopics);
  std::set<Words> patterns;
  for (int round = 0; round < 1000; ++round) {
    const Words pattern = draw();
    const std::string text = absl::StrJoin(pattern, ".");
    if (patterns.erase(pattern) == 1) {
      trie.erase(text);
    } else {
      patterns.insert(pattern);
      trie[text] = text;
    }
    const Words key = draw();
    Patterns expected;
    for (const Words& each : patterns) {
      if (by_definition(each, key)) expected.insert(absl::StrJoin(each, "."));
    }
    ASSERT_EQ(matches(trie, absl::StrJoin(key, ".")), expected);
  }
  for (const Words& each : patterns) trie.erase(absl::StrJoin(each, "."));
  EXPECT_TRUE(trie.empty());
}

TEST(TopicTrie, FollowsMqttRulesForParentsAndDollarTopics) {
  TopicTrie<std::string> trie(kMqttTopics);
  for (const char* filter : {"#", "+/x", "a/#", "a/+", "$SYS/#", "$SYS/+"}) trie[filter] = filter;
  EXPECT_EQ(matches(trie, "a"), (Patterns{"#", "a/#"}));
  EXPECT_EQ(matches(trie, "a/"), (Patterns{"#", "a/#", "a/+"}));
  EXPECT_EQ(matches(trie, "/x"), (Patterns{"#", "+/x"}));
  EXPECT_EQ(matches(trie, "$SYS/x"), (Patterns{"$SYS/#", "$SYS/+"}));
}

TEST(TopicTrie, SurvivesDeepAndAmbiguousPatterns) {
  TopicTrie<std::string> trie(kAmqpTopics);
  trie[absl::StrJoin(Words(60, "#.a"), ".")] = "ambiguous";
  trie[std::string(60'000, '.')] = "deep";
  EXPECT_EQ(matches(trie, absl::StrJoin(Words(120, "a"), ".")), Patterns{"ambiguous"});
  EXPECT_EQ(matches(trie, std::string(60'000, '.')), Patterns{"deep"});
}

}  // namespace
}  // namespace weir::internal
