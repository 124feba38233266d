// The rules of MQTT 5 that need no state. Numbers in brackets are sections of the standard.
// Not checked: that names are UTF-8, which is a matter for whatever reads them off a network.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "weir/clock.h"
#include "weir/mqtt/options.h"

namespace weir::mqtt::internal {

// [4.7]
bool is_topic_name(std::string_view topic);
bool is_topic_filter(std::string_view filter);

// [4.8.2]
inline bool is_shared_filter(std::string_view filter) { return filter.starts_with("$share/"); }

// The size of the PUBLISH packet that would carry the message [3.3].
std::uint64_t packet_bytes(std::string_view topic, std::uint64_t payload_bytes,
                           const PublishOptions& options);

// When `interval` will have passed, if ever. A negative one is taken for 0.
std::optional<TimePoint> deadline_after(std::chrono::seconds interval, const Clock& clock);

}  // namespace weir::mqtt::internal
