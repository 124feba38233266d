#include "tools/weir/brokers/azure/hazards.h"

#include <algorithm>
#include <map>
#include <string>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::azure {
namespace {

using brokers::Finding;
using brokers::Severity;

constexpr const char* kLimitKey = "advanced.clients.subscriberQueueLimit";

std::string unbounded_outcome(const mqtt::BrokerOptions& options) {
  return io::cat("A subscriber that is away or slow is queued for until ",
                 options.disk_bytes ? "memory and the disk buffer are" : "memory is",
                 " short, and then every publisher to that shard is refused with Quota exceeded.");
}

Finding unbounded_queue(const Configuration& configuration) {
  const mqtt::BrokerOptions& options = configuration.options;
  if (options.length) {
    return {"length-without-strategy", Severity::kWarning, kLimitKey,
            io::cat("length is ", io::format_count(*options.length), " but does nothing, because ",
                    configuration.states_strategy ? "strategy is None. "
                                                  : "strategy is not set and defaults to None. ",
                    unbounded_outcome(options), " Set strategy to DropOldest to enforce length.")};
  }
  if (options.strategy == mqtt::Strategy::kDropOldest) {
    return {"strategy-without-length", Severity::kWarning, kLimitKey,
            "strategy is DropOldest but there is no length, so nothing is dropped (inferred). " +
                unbounded_outcome(options)};
  }
  return {"no-queue-limit", Severity::kWarning, kLimitKey,
          "No limit is set. " + unbounded_outcome(options)};
}

void add_bounded_queue(const mqtt::BrokerOptions& options, const mqtt::EffectiveLimits& limits,
                       std::optional<std::uint64_t> payload_bytes, std::vector<Finding>& findings) {
  const std::string length = io::format_count(*options.length);
  const std::uint64_t bytes = std::max<std::uint64_t>(payload_bytes.value_or(1), 1);
  std::uint64_t room = limits.back_pressure_bytes / bytes;
  room += options.disk_bytes.value_or(0) / bytes;
  if (room <= *options.length) {
    findings.push_back(
        {"back-pressure-before-length", Severity::kWarning, kLimitKey,
         io::cat("A shard has room for at most ", io::format_count(room), " messages of ",
                 io::format_bytes(bytes), ", so publishers are refused before length (", length,
                 ") drops anything.")});
  }
  if (limits.shards > 1) {
    findings.push_back(
        {"length-is-per-shard", Severity::kInfo, kLimitKey,
         io::cat("Each of the ", limits.shards, " shards keeps its own ", length,
                 " for a subscriber, so up to ",
                 io::format_count(*limits.max_queued_per_subscriber),
                 " can wait. One topic fills one queue (inferred), and so loses messages past ",
                 length, '.')});
  }
  findings.push_back({"silent-eviction", Severity::kInfo, kLimitKey,
                      "DropOldest tells no one: the publisher gets a success, and no Azure metric "
                      "is known to count the loss."});
}

void add_sizes(const mqtt::BrokerOptions& options, const mqtt::EffectiveLimits& limits,
               std::optional<std::uint64_t> payload_bytes, std::vector<Finding>& findings) {
  const char* const key = "advanced.clients.maxPacketSizeBytes";
  const std::string largest = io::format_count(limits.max_packet_bytes);
  if (options.max_packet_bytes > limits.max_packet_bytes) {
    findings.push_back(
        {"packet-size-capped", Severity::kWarning, key,
         io::cat("The ", to_string(options.memory_profile), " memory profile allows only ", largest,
                 " bytes, which applies.")});
  }
  if (payload_bytes >= limits.max_packet_bytes) {
    const bool own_limit = options.max_packet_bytes == limits.max_packet_bytes;
    findings.push_back(
        {"message-too-large", Severity::kWarning, own_limit ? key : "memoryProfile",
         io::cat("A payload of ", io::format_count(*payload_bytes),
                 " bytes does not fit the largest packet, ", largest, " bytes with its headers.")});
  }
  if (options.disk_bytes) {
    findings.push_back({"disk-is-not-durable", Severity::kInfo, "diskBackedMessageBuffer",
                        "The disk buffer adds room only. What it holds ends with the process."});
  }
}

}  // namespace

std::vector<Finding> find_hazards(const Configuration& configuration,
                                  std::optional<std::uint64_t> payload_bytes) {
  const mqtt::BrokerOptions& options = configuration.options;
  const mqtt::EffectiveLimits limits = mqtt::effective_limits(options);
  std::vector<Finding> findings;
  if (limits.max_queued_per_shard) {
    add_bounded_queue(options, limits, payload_bytes, findings);
  } else {
    findings.push_back(unbounded_queue(configuration));
  }
  findings.insert(findings.end(), configuration.findings.begin(), configuration.findings.end());
  if (configuration.redundancy == 1) {
    findings.push_back({"redundancy-one", Severity::kWarning,
                        "cardinality.backendChain.redundancyFactor",
                        "Current releases refuse a redundancy of 1. Use 2 or more; the copies add "
                        "no room for messages."});
  }
  add_sizes(options, limits, payload_bytes, findings);
  if (!configuration.states_shards) {
    findings.push_back({"shards-assumed", Severity::kInfo, "cardinality",
                        "The file does not say how many partitions there are, so one is assumed. "
                        "Give the deployment's partitions times workers with --shards."});
  }
  return findings;
}

std::vector<Finding> review_change(const Configuration& old, const Configuration& next) {
  struct Change {
    std::string before = "unset";
    std::string after = "unset";
  };
  std::map<std::string, Change> changes;
  for (const StatedSetting& setting : old.stated) changes[setting.key].before = setting.value;
  for (const StatedSetting& setting : next.stated) changes[setting.key].after = setting.value;
  std::vector<Finding> findings;
  for (const auto& [key, change] : changes) {
    if (change.before == change.after) continue;
    findings.push_back({"needs-new-deployment", Severity::kWarning, key,
                        io::cat("It goes from ", change.before, " to ", change.after,
                                ", and is fixed at deployment: this means deploying again.")});
  }
  return findings;
}

}  // namespace weir::tool::azure
