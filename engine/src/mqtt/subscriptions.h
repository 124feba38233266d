// Which sessions want which topics.
//
// Cost: adding or removing a subscription does not depend on how many there are. Where a topic
// matches one filter, its subscribers are read in place, as one array.
// Threads: any number of const calls at once, or one that changes it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "broker/topic_trie.h"
#include "weir/mqtt/options.h"

namespace weir::mqtt::internal {

class Session;

struct Subscriber {
  Session* session;
  Qos granted;
};

class Subscriptions {
 public:
  // Where match() merges overlapping filters; one for each thread that matches.
  struct Scratch {
    std::vector<Subscriber> merged;
    absl::flat_hash_map<const Session*, std::size_t> places;
  };

  void add(Session& session, std::string_view filter, Qos granted);
  bool remove(const Session& session, std::string_view filter);
  void remove_all(const Session& session);

  [[nodiscard]] std::size_t size() const { return size_; }

  // Each matching session once, with its highest QoS [MQTT 3.3.4]. Valid until the next change,
  // or the next use of `scratch`.
  std::span<const Subscriber> match(std::string_view topic, Scratch& scratch) const;

 private:
  // A session's filters, and its place among the subscribers of each.
  using Places = absl::flat_hash_map<std::string, std::size_t>;

  void vacate(std::string_view filter, std::size_t place);

  weir::internal::TopicTrie<std::vector<Subscriber>> trie_{weir::internal::kMqttTopics};
  absl::flat_hash_map<const Session*, Places> places_;
  std::size_t size_ = 0;
};

}  // namespace weir::mqtt::internal
