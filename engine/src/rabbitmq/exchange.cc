#include "rabbitmq/exchange.h"

#include <algorithm>
#include <functional>
#include <type_traits>
#include <utility>

namespace weir::rabbitmq::internal {
namespace {

std::size_t hash_of(const Table& arguments) {
  const auto hash = []<class T>(const T& value) {
    if constexpr (std::is_same_v<T, Nested>) {
      return std::hash<std::string>()(value.text);
    } else {
      return std::hash<T>()(value);
    }
  };
  std::size_t all = 0;
  for (const auto& [key, value] : arguments)
    all = (all * 31 + hash(key)) * 31 + std::visit(hash, value);
  return all;
}

bool headers_match(const Table& wanted, const Message& message) {
  const auto* const mode = find<std::string>(wanted, "x-match");
  const bool any = mode != nullptr && mode->starts_with("any");
  const bool with_x = mode != nullptr && mode->ends_with("-with-x");
  for (const auto& [name, value] : wanted) {
    if (name == "x-match" || (!with_x && name.starts_with("x-"))) continue;
    const std::optional<Value> actual = message.header(name);
    // A void in the binding asks only that the header be there.
    const bool equal = actual && (value == Value() || value == *actual);
    if (equal == any) return any;
  }
  return !any;
}

}  // namespace

std::optional<ExchangeType> exchange_type_named(std::string_view name) {
  if (name == "direct") return ExchangeType::kDirect;
  if (name == "fanout") return ExchangeType::kFanout;
  if (name == "topic") return ExchangeType::kTopic;
  if (name == "headers") return ExchangeType::kHeaders;
  return std::nullopt;
}

Exchange::Exchange(ExchangeType type, bool is_internal,
                   std::optional<std::string> alternate_argument)
    : type_(type), is_internal_(is_internal), alternate_argument_(std::move(alternate_argument)) {}

void Exchange::set_alternate_by_policy(const std::string* name) {
  alternate_by_policy_ = name != nullptr ? std::optional(*name) : std::nullopt;
}

void Exchange::bind(Destination destination, const std::string& key, const Table& arguments) {
  if (find_binding(destination, key, arguments) != bindings_.end()) return;
  bindings_.emplace(Place(destination.address(), key, hash_of(arguments)),
                    Bound{destination, arguments});
  if (List* const list = list_for(key)) list->push_back(destination);
}

void Exchange::unbind(Destination destination, const std::string& key, const Table& arguments) {
  const auto binding = find_binding(destination, key, arguments);
  if (binding != bindings_.end()) erase(binding);
}

void Exchange::unbind_all(Destination destination) {
  auto binding = bindings_.lower_bound({destination.address(), "", 0});
  while (binding != bindings_.end() && binding->second.destination == destination) {
    binding = erase(binding);
  }
}

bool Exchange::match(const Message& message, Destinations& found) const {
  bool matched = false;
  const auto add = [&](const Destination& destination) {
    matched = true;
    if (destination.queue != nullptr) {
      found.queues.push_back(destination.queue);
    } else {
      found.exchanges.push_back(destination.exchange);
    }
  };
  const auto add_all = [&](const List& list) { std::for_each(list.begin(), list.end(), add); };

  if (type_ == ExchangeType::kDirect) {
    const auto list = by_key_.find(weir::internal::as_key(message.routing_key()));
    if (list != by_key_.end()) add_all(list->second);
  } else if (type_ == ExchangeType::kFanout) {
    add_all(to_all_);
  } else if (type_ == ExchangeType::kTopic) {
    by_pattern_.match(message.routing_key(), add_all);
  } else {
    for (const auto& [place, bound] : bindings_) {
      if (headers_match(bound.arguments, message)) add(bound.destination);
    }
  }
  return matched;
}

Exchange::Bindings::iterator Exchange::find_binding(Destination destination, const std::string& key,
                                                    const Table& arguments) {
  for (auto [each, end] = bindings_.equal_range({destination.address(), key, hash_of(arguments)});
       each != end; ++each) {
    if (each->second.arguments == arguments) return each;
  }
  return bindings_.end();
}

Exchange::Bindings::iterator Exchange::erase(Bindings::iterator binding) {
  const std::string& key = std::get<std::string>(binding->first);
  if (List* const list = list_for(key)) {
    list->erase(std::find(list->begin(), list->end(), binding->second.destination));
    if (list->empty()) {
      by_key_.erase(key);
      by_pattern_.erase(key);
    }
  }
  return bindings_.erase(binding);
}

Exchange::List* Exchange::list_for(const std::string& key) {
  if (type_ == ExchangeType::kDirect) return &by_key_[key];
  if (type_ == ExchangeType::kTopic) return &by_pattern_[key];
  return type_ == ExchangeType::kFanout ? &to_all_ : nullptr;
}

}  // namespace weir::rabbitmq::internal
