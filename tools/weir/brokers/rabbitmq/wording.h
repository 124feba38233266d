// Phrases that findings, tables and notes share. All are raw text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/weir/brokers/rabbitmq/analysis.h"

namespace weir::tool::rabbitmq {

using Names = std::vector<std::string_view>;

// 'name', whole.
std::string named(std::string_view name);
// 'a', 'b', 'c', 'd', 'e' and 7 more
std::string some_of(const Names& names);
Names names_of(const std::vector<const QueueView*>& queues);

// queue 'orders' in vhost '/'
std::string subject_of(std::string_view kind, std::string_view name, const HostView& host);
std::string subject_of(std::string_view kind, std::string_view name, const Vhost& vhost);
std::string_view kind_of(const model::Policy& policy);

// "1,000", "30,000 ms", "none"
std::string value_text(model::Key key, const model::Value& value);
// "argument", "policy 'labels'"
std::string source_text(const model::Claim& claim);
// "max-length 500 and max-length-bytes 1,000,000"
std::string limits_text(const Rules& rules);
// The strategy that takes effect.
std::string_view strategy_name(const Rules& rules);

std::vector<model::Key> all_keys();

}  // namespace weir::tool::rabbitmq
