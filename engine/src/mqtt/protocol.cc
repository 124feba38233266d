#include "mqtt/protocol.h"

#include <algorithm>

#include "weir/mqtt/results.h"

namespace weir::mqtt {
namespace internal {
namespace {

constexpr std::size_t kLongestName = 65'535;

bool is_wildcard(char letter) { return letter == '+' || letter == '#'; }

bool has_name_length(std::string_view name) { return !name.empty() && name.size() <= kLongestName; }

}  // namespace

bool is_topic_name(std::string_view topic) {
  const auto forbidden = [](char letter) { return is_wildcard(letter) || letter == '\0'; };
  return has_name_length(topic) && std::none_of(topic.begin(), topic.end(), forbidden);
}

bool is_topic_filter(std::string_view filter) {
  for (std::size_t i = 0; i < filter.size(); ++i) {
    if (filter[i] == '\0') return false;
    if (!is_wildcard(filter[i])) continue;
    const bool starts_level = i == 0 || filter[i - 1] == '/';
    const bool ends_well = i + 1 == filter.size() || (filter[i] == '+' && filter[i + 1] == '/');
    if (!starts_level || !ends_well) return false;
  }
  return has_name_length(filter);
}

std::uint64_t packet_bytes(std::string_view topic, std::uint64_t payload_bytes,
                           const PublishOptions& options) {
  const std::uint64_t packet_id = options.qos == Qos::kAtLeastOnce ? 2 : 0;
  const std::uint64_t properties = options.expiry < kNeverExpires ? 6 : 1;
  const std::uint64_t remaining = 2 + topic.size() + packet_id + properties + payload_bytes;
  std::uint64_t fixed_header = 2;
  for (std::uint64_t rest = remaining >> 7; rest != 0; rest >>= 7) ++fixed_header;
  return fixed_header + remaining;
}

std::optional<TimePoint> deadline_after(std::chrono::seconds interval, const Clock& clock) {
  if (interval >= kNeverExpires) return std::nullopt;
  const Duration wait = std::max(interval, std::chrono::seconds(0));
  const TimePoint now = clock.now();
  return now < TimePoint::max() - wait ? std::optional(now + wait) : std::nullopt;
}

}  // namespace internal

std::string_view to_string(PublishStatus status) noexcept {
  switch (status) {
    case PublishStatus::kSuccess:
      return "success";
    case PublishStatus::kNoMatchingSubscribers:
      return "no_matching_subscribers";
    case PublishStatus::kTopicNameInvalid:
      return "topic_name_invalid";
    case PublishStatus::kPacketTooLarge:
      return "packet_too_large";
    case PublishStatus::kQuotaExceeded:
      return "quota_exceeded";
  }
  return {};
}

std::string_view to_string(SubscribeStatus status) noexcept {
  switch (status) {
    case SubscribeStatus::kGrantedQos0:
      return "granted_qos_0";
    case SubscribeStatus::kGrantedQos1:
      return "granted_qos_1";
    case SubscribeStatus::kNotConnected:
      return "not_connected";
    case SubscribeStatus::kTopicFilterInvalid:
      return "topic_filter_invalid";
    case SubscribeStatus::kSharedSubscriptionsNotSupported:
      return "shared_subscriptions_not_supported";
  }
  return {};
}

}  // namespace weir::mqtt
