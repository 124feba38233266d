#include "tools/weir/brokers/azure/explain.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "tools/weir/base/cli/table.h"
#include "tools/weir/base/io/escape.h"
#include "tools/weir/base/io/files.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/brokers/azure/hazards.h"
#include "tools/weir/brokers/azure/template.h"
#include "tools/weir/brokers/azure/trial.h"

namespace weir::tool::azure {
namespace {

using io::format_count;
using io::Json;

// What the figures rest on that Azure's documentation does not state.
std::vector<std::string> inferences(const mqtt::BrokerOptions& options) {
  std::vector<std::string> all{
      "One topic fills one shard's queue. Azure places by topic, with an unpublished hash.",
      "Queued payloads count toward the profile's approximate incoming buffer, once each and with "
      "no overhead, so a real broker may refuse sooner.",
      "Refusal ends when use falls to 60% of the buffer."};
  if (options.disk_bytes) {
    all.emplace_back(
        "Each partition has a disk buffer of maxSize, which refuses only when full. Spilled "
        "messages count toward length.");
  }
  return all;
}

std::optional<std::int64_t> cap_of(std::chrono::seconds expiry) {
  return expiry < mqtt::kNeverExpires ? std::optional(expiry.count()) : std::nullopt;
}

std::uint64_t messages_before_pressure(const mqtt::EffectiveLimits& limits, std::uint64_t bytes) {
  return limits.back_pressure_bytes / std::max<std::uint64_t>(bytes, 1);
}

Json limits_json(const Configuration& configuration, std::optional<std::uint64_t> bytes) {
  const mqtt::BrokerOptions& options = configuration.options;
  const mqtt::EffectiveLimits limits = mqtt::effective_limits(options);
  Json fixed = Json::array();
  for (const StatedSetting& setting : configuration.stated) fixed.push_back(setting.key);
  return Json::object(
      {{"broker", "azure"},
       {"strategy", to_string(options.strategy)},
       {"length", options.length},
       {"shards", limits.shards},
       {"shards_assumed", !configuration.states_shards},
       {"max_queued_per_shard", limits.max_queued_per_shard},
       {"max_queued_per_subscriber", limits.max_queued_per_subscriber},
       {"max_in_flight", options.max_receive_maximum},
       {"memory_profile", to_string(options.memory_profile)},
       {"pool_bytes", limits.pool_bytes},
       {"back_pressure_bytes", limits.back_pressure_bytes},
       {"back_pressure_messages", bytes ? Json(messages_before_pressure(limits, *bytes)) : Json()},
       {"resume_bytes", limits.resume_bytes},
       {"disk_bytes", options.disk_bytes},
       {"max_packet_bytes", limits.max_packet_bytes},
       {"max_session_expiry_seconds", cap_of(options.max_session_expiry)},
       {"max_message_expiry_seconds", cap_of(options.max_message_expiry)},
       {"needs_new_deployment", fixed},
       {"inferred", Json::array_of(inferences(options))}});
}

void add_queue_rows(const Configuration& configuration, const mqtt::EffectiveLimits& limits,
                    cli::Table& table) {
  const mqtt::BrokerOptions& options = configuration.options;
  table.add_row(
      {"strategy", to_string(options.strategy), configuration.states_strategy ? "" : "default"});
  table.add_row({"shards", io::cat(limits.shards),
                 io::cat(configuration.states_shards ? "" : "assumed: ", "partitions (",
                         options.partitions, ") x workers (", options.workers, ')')});
  if (limits.max_queued_per_shard) {
    table.add_row({"queued per subscriber", format_count(*limits.max_queued_per_subscriber),
                   "at most: length x shards"});
    table.add_row({"queued on one topic", format_count(*limits.max_queued_per_shard), "inferred"});
  } else {
    table.add_row({"queued per subscriber", "unbounded",
                   options.length ? io::cat("length (", format_count(*options.length),
                                            ") does nothing under None")
                                  : "no length"});
  }
  table.add_row({"in flight besides", format_count(options.max_receive_maximum),
                 "at most; length does not count them"});
}

void add_memory_rows(const mqtt::BrokerOptions& options, const mqtt::EffectiveLimits& limits,
                     std::optional<std::uint64_t> bytes, cli::Table& table) {
  const char* const begins = options.disk_bytes ? "spill begins" : "back-pressure begins";
  table.add_row({"buffer per shard", io::format_binary_bytes(limits.pool_bytes),
                 io::cat("memory profile ", to_string(options.memory_profile), "; approximate")});
  table.add_row({begins, io::format_binary_bytes(limits.back_pressure_bytes),
                 "75% of a shard's buffer, whatever the length"});
  if (bytes) {
    table.add_row({"", format_count(messages_before_pressure(limits, *bytes)),
                   io::cat("messages of ", io::format_bytes(*bytes), "; inferred")});
  }
  if (options.disk_bytes) {
    table.add_row({"back-pressure begins", io::format_bytes(*options.disk_bytes),
                   "a partition's disk buffer is full; inferred"});
  } else {
    table.add_row({"back-pressure ends", io::format_binary_bytes(limits.resume_bytes), "inferred"});
    table.add_row({"spill begins", "never", "no disk buffer"});
  }
  table.add_row({"largest packet", io::format_bytes(limits.max_packet_bytes)});
}

std::string limits_text(const Configuration& configuration, const ExplainOptions& asked) {
  const mqtt::BrokerOptions& options = configuration.options;
  const mqtt::EffectiveLimits limits = mqtt::effective_limits(options);
  cli::Table table({"limit", {"value", cli::Align::kRight}, "note"});
  add_queue_rows(configuration, limits, table);
  add_memory_rows(options, limits, asked.bytes, table);
  const auto add_expiry = [&](const char* name, std::chrono::seconds cap) {
    table.add_row({name, cap_of(cap) ? io::format_duration(cap) : "no cap"});
  };
  add_expiry("session expiry", options.max_session_expiry);
  add_expiry("message expiry", options.max_message_expiry);

  const auto heading = [](std::string_view title) {
    return cli::styled(title, cli::Style::kBold) + '\n';
  };
  std::string text =
      io::cat(heading("Azure IoT Operations broker: " + io::escape_terminal(asked.file.path)), '\n',
              table.terminal());
  if (!configuration.stated.empty()) {
    text += '\n' + heading("Fixed at deployment: to change one of these, deploy again");
  }
  for (const StatedSetting& setting : configuration.stated) {
    text += io::cat("  ", setting.key, ": ", setting.value, '\n');
  }
  text += '\n' + heading("Inferred, not documented");
  for (const std::string& sentence : inferences(options)) {
    text += io::cat("  - ", cli::wrap(sentence, 96, 4), '\n');
  }
  return text;
}

absl::Status check_options(const ExplainOptions& asked) {
  if (asked.topics == 0U) return io::bad_input("--topics must be at least 1");
  if (asked.bytes > mqtt::kLargestPacketBytes) {
    return io::bad_input("--bytes: an MQTT packet holds at most ",
                         format_count(mqtt::kLargestPacketBytes), " bytes");
  }
  if (asked.metrics && !asked.publish) return io::bad_input("--metrics needs --publish");
  if (!asked.metrics) return absl::OkStatus();
  WEIR_RETURN_IF_ERROR(io::protect_inputs(
      {asked.file.path, asked.from ? asked.from->path : "", asked.parameters.value_or("")},
      {*asked.metrics}));
  return io::protect_results(*asked.metrics);
}

// Null without --parameters.
absl::StatusOr<Json> parameters_of(const ExplainOptions& asked) {
  if (!asked.parameters) return Json();
  WEIR_ASSIGN_OR_RETURN(const brokers::Document file,
                        brokers::read_configuration(*asked.parameters));
  WEIR_ASSIGN_OR_RETURN(Json parameters, read_parameters(file));
  WEIR_RETURN_IF_ERROR(check_declared(parameters, asked.file));
  return parameters;
}

}  // namespace

absl::StatusOr<brokers::Explanation> explain_broker(const ExplainOptions& asked) {
  WEIR_RETURN_IF_ERROR(check_options(asked));
  WEIR_ASSIGN_OR_RETURN(const Json parameters, parameters_of(asked));
  WEIR_ASSIGN_OR_RETURN(Configuration configuration,
                        read_configuration(asked.file.json, asked.file.path, parameters));
  if (asked.shards) WEIR_RETURN_IF_ERROR(override_shards(*asked.shards, configuration));

  brokers::Explanation explanation;
  explanation.json = limits_json(configuration, asked.bytes);
  explanation.text = limits_text(configuration, asked);
  explanation.findings = find_hazards(configuration, asked.bytes);
  if (asked.from) {
    WEIR_ASSIGN_OR_RETURN(const Configuration old,
                          read_configuration(asked.from->json, asked.from->path, parameters));
    for (brokers::Finding& finding : review_change(old, configuration)) {
      explanation.findings.push_back(std::move(finding));
    }
  }
  if (asked.publish) {
    WEIR_ASSIGN_OR_RETURN(explanation.trial, run_trial(configuration.options, asked));
  }
  return explanation;
}

}  // namespace weir::tool::azure
