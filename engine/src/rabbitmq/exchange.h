// An exchange: its bindings, and those that match a message.
//
// Threads: any number of const calls at once, or one that changes it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "broker/topic_trie.h"
#include "weir/rabbitmq/message.h"

namespace weir::rabbitmq::internal {

class Exchange;
class QueueState;

enum class ExchangeType : std::uint8_t { kDirect, kFanout, kTopic, kHeaders };

std::optional<ExchangeType> exchange_type_named(std::string_view name);

// One of the two is null.
struct Destination {
  QueueState* queue = nullptr;
  const Exchange* exchange = nullptr;

  friend bool operator==(const Destination&, const Destination&) = default;
  [[nodiscard]] std::uintptr_t address() const {
    return reinterpret_cast<std::uintptr_t>(queue) | reinterpret_cast<std::uintptr_t>(exchange);
  }
};

// Where matching puts what it finds. A destination may be there more than once.
struct Destinations {
  std::vector<QueueState*> queues;
  std::vector<const Exchange*> exchanges;
};

class Exchange {
 public:
  Exchange(ExchangeType type, bool is_internal, std::optional<std::string> alternate_argument);

  [[nodiscard]] ExchangeType type() const noexcept { return type_; }
  [[nodiscard]] bool is_internal() const noexcept { return is_internal_; }
  [[nodiscard]] const std::optional<std::string>& alternate_argument() const noexcept {
    return alternate_argument_;
  }
  // The argument, or else the policy's.
  [[nodiscard]] const std::optional<std::string>& alternate() const noexcept {
    return alternate_argument_ ? alternate_argument_ : alternate_by_policy_;
  }
  void set_alternate_by_policy(const std::string* name);

  void bind(Destination destination, const std::string& key, const Table& arguments);
  void unbind(Destination destination, const std::string& key, const Table& arguments);
  void unbind_all(Destination destination);

  // False if no binding matches.
  bool match(const Message& message, Destinations& found) const;

 private:
  struct Bound {
    Destination destination;
    Table arguments;
  };
  // The destination's address, the key, and a hash of the arguments.
  using Place = std::tuple<std::uintptr_t, std::string, std::size_t>;
  using Bindings = std::multimap<Place, Bound>;
  using List = absl::InlinedVector<Destination, 1>;

  Bindings::iterator find_binding(Destination destination, const std::string& key,
                                  const Table& arguments);
  Bindings::iterator erase(Bindings::iterator binding);
  List* list_for(const std::string& key);

  const ExchangeType type_;
  const bool is_internal_;
  // The index that suits the type. A headers exchange has none, and tries every binding.
  absl::flat_hash_map<std::string, List> by_key_;
  List to_all_;
  weir::internal::TopicTrie<List> by_pattern_{weir::internal::kAmqpTopics};
  Bindings bindings_;
  const std::optional<std::string> alternate_argument_;
  std::optional<std::string> alternate_by_policy_;
};

}  // namespace weir::rabbitmq::internal
