#include "mqtt/subscriptions.h"

#include <algorithm>

namespace weir::mqtt::internal {
namespace {

using weir::internal::as_key;

void merge(std::span<const Subscriber> subscribers, Subscriptions::Scratch& scratch) {
  for (const Subscriber& subscriber : subscribers) {
    const auto [entry, added] = scratch.places.emplace(subscriber.session, scratch.merged.size());
    if (added) scratch.merged.push_back(subscriber);
    Qos& granted = scratch.merged[entry->second].granted;
    granted = std::max(granted, subscriber.granted);
  }
}

}  // namespace

void Subscriptions::add(Session& session, std::string_view filter, Qos granted) {
  std::vector<Subscriber>& subscribers = trie_[filter];
  const auto [entry, added] = places_[&session].try_emplace(as_key(filter), subscribers.size());
  if (added) {
    subscribers.push_back({&session, granted});
    ++size_;
  }
  subscribers[entry->second].granted = granted;
}

bool Subscriptions::remove(const Session& session, std::string_view filter) {
  const auto places = places_.find(&session);
  if (places == places_.end()) return false;
  const auto removed = places->second.extract(as_key(filter));
  if (removed) vacate(filter, removed.mapped());
  return !removed.empty();
}

void Subscriptions::remove_all(const Session& session) {
  if (const auto removed = places_.extract(&session)) {
    for (const auto& [filter, place] : removed.mapped()) vacate(filter, place);
  }
}

void Subscriptions::vacate(std::string_view filter, std::size_t place) {
  std::vector<Subscriber>& subscribers = trie_[filter];
  if (place + 1 != subscribers.size()) {
    subscribers[place] = subscribers.back();
    places_.at(subscribers[place].session).at(as_key(filter)) = place;
  }
  subscribers.pop_back();
  --size_;
  if (subscribers.empty()) trie_.erase(filter);
}

std::span<const Subscriber> Subscriptions::match(std::string_view topic, Scratch& scratch) const {
  std::span<const Subscriber> first;
  scratch.merged.clear();
  trie_.match(topic, [&](const std::vector<Subscriber>& subscribers) {
    if (first.empty()) {
      first = subscribers;
      return;
    }
    if (scratch.merged.empty()) {
      scratch.places.clear();
      scratch.places.reserve(first.size() + subscribers.size());
      merge(first, scratch);
    }
    merge(subscribers, scratch);
  });
  return scratch.merged.empty() ? first : scratch.merged;
}

}  // namespace weir::mqtt::internal
