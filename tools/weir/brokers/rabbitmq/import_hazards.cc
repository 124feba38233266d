#include "tools/weir/brokers/rabbitmq/import_hazards.h"

#include <algorithm>
#include <utility>

#include "rabbitmq/validation.h"
#include "tools/weir/base/io/strings.h"

namespace weir::tool::rabbitmq {
namespace {

using model::internal::is_known_key;

std::string series_of(model::Version version) { return io::cat(version.major, '.', version.minor); }

std::string_view without_x(std::string_view key) {
  return key.substr(key.starts_with("x-") ? 2 : 0);
}

// Of the federation and sharding plugins.
bool is_of_a_bundled_plugin(std::string_view key) {
  return key.starts_with("federation-upstream") || key == "shards-per-node" || key == "routing-key";
}

// The setting that a key was probably meant to be.
std::optional<std::string_view> meant_setting(std::string_view key) {
  static const std::vector<std::string_view> settings = [] {
    std::vector<std::string_view> names{"queue-type", "expires"};
    for (std::size_t i = 0; i < model::kKeyCount; ++i) {
      names.push_back(to_string(static_cast<model::Key>(i)));
    }
    return names;
  }();
  return io::closest(without_x(key), settings);
}

void check_spelling(const io::Json& entry, const QueueDefinition& queue, const Remarks& remarks) {
  for (const auto& [key, value] : queue.arguments) {
    if (key.starts_with("x-") && is_known_key(without_x(key))) continue;
    if (const auto meant = meant_setting(key)) {
      remarks.ignored(io::cat("RabbitMQ ignores the argument ", io::quote(key),
                              ". Perhaps you mean x-", *meant, '.'));
    }
  }
  for (const io::Json::Member& member : entry.members()) {
    if (!is_known_key(without_x(member.key))) continue;
    remarks.ignored(io::cat("RabbitMQ ignores ", io::quote(member.key),
                            " beside the queue's name. It belongs among the arguments, as x-",
                            without_x(member.key), '.'));
  }
}

constexpr std::string_view kSilently = ". An import leaves the queue out, with no error";

void check_durability(const QueueDefinition& queue, const Remarks& remarks) {
  if (queue.type != "classic" && (!queue.durable || queue.auto_delete)) {
    remarks.refused(
        io::cat("a ", queue.type, " queue must be durable and not auto_delete", kSilently));
  } else if (!queue.durable && remarks.version >= model::Version{4, 3}) {
    remarks.refused(
        io::cat("a queue that is not durable needs "
                "deprecated_features.permit.transient_nonexcl_queues = true in rabbitmq.conf",
                kSilently));
  }
}

// The type of queue checks these itself, and an import does not look at its answer.
bool is_refused_silently(std::string_view key, model::Version version) {
  return (key == "x-queue-master-locator" && version >= model::Version{4, 3}) ||
         key.starts_with("x-stream-");
}

void check_each_argument(QueueDefinition& queue, model::QueueType type, const Remarks& remarks) {
  std::erase_if(queue.arguments, [&](const auto& argument) {
    const auto& [key, value] = argument;
    const model::Status status = model::internal::check_argument(key, value, type, remarks.version);
    if (status.ok()) return false;
    const bool is_foreign = model::internal::is_foreign_argument(key, type, remarks.version);
    remarks.refused(io::cat(
        status.reason, !is_foreign && is_refused_silently(key, remarks.version) ? kSilently : ""));
    return is_foreign;
  });
}

void check_delivery_limit(const QueueDefinition& queue, const Remarks& remarks) {
  const auto found = queue.arguments.find("x-delivery-limit");
  if (found == queue.arguments.end() || std::holds_alternative<std::int64_t>(found->second)) return;
  const bool has_default = remarks.version >= model::Version{4, 2};
  if (!has_default && std::holds_alternative<double>(found->second)) return;
  remarks.ignored(io::cat("Its x-delivery-limit is not a whole number, so RabbitMQ ",
                          series_of(remarks.version), " ignores it. Unless a policy sets one, ",
                          has_default ? "the limit is the default of 20" : "there is no limit",
                          ". Write it with no quotes or point."));
}

}  // namespace

void Remarks::ignored(std::string message) const {
  findings.push_back({"setting-ignored", Severity::kWarning, subject, std::move(message)});
}

void Remarks::refused(std::string_view cause) const {
  findings.push_back(
      {"import-refused", Severity::kError, subject,
       io::cat("RabbitMQ ", series_of(version), " refuses to import it: ", cause, '.',
               version_is_stated
                   ? ""
                   : " If the file is for another version, say which in its rabbit_version.")});
}

void check_imported_queue(const io::Json& entry, QueueDefinition& queue, const Remarks& remarks) {
  check_spelling(entry, queue, remarks);
  if (queue.name.starts_with("amq.")) {
    remarks.findings.push_back({"setting-ignored", Severity::kInfo, remarks.subject,
                                "An import skips a queue whose name starts with amq., so it "
                                "exists only on the broker that named it."});
  }
  const std::optional<model::QueueType> type = model::internal::type_of_queue(queue.arguments);
  if (!type) return;
  check_durability(queue, remarks);
  check_each_argument(queue, *type, remarks);
  check_delivery_limit(queue, remarks);
}

void check_imported_exchange(const ExchangeDefinition& exchange, const Remarks& remarks) {
  for (const auto& [key, value] : exchange.options.arguments) {
    if (key == "alternate-exchange" || !io::closest(without_x(key), {"alternate-exchange"}))
      continue;
    remarks.ignored(io::cat("RabbitMQ ignores the argument ", io::quote(key),
                            ". Perhaps you mean alternate-exchange."));
  }
}

void check_imported_policy(const io::Json& entry, const model::Policy& policy,
                           const Remarks& remarks) {
  if (entry["priority"].is_string())
    remarks.refused("its priority must be a number, with no quotes");
  for (const io::Json::Member& member : entry.members()) {
    if (member.key == "apply-to" || !io::closest(member.key, {"apply-to"})) continue;
    remarks.ignored(
        io::cat("RabbitMQ ignores ", io::quote(member.key), ". Perhaps you mean apply-to."));
  }
  model::Policy known = policy;
  std::erase_if(known.definition, [&](const auto& setting) {
    const std::string& key = setting.first;
    if (is_known_key(key)) return false;
    if (const auto meant = meant_setting(key)) {
      remarks.refused(
          io::cat(io::quote(key), " is not a key of policies; perhaps you mean ", *meant));
    } else if (!is_of_a_bundled_plugin(key) && remarks.version <= model::kNewestVersion) {
      remarks.findings.push_back(
          {"unknown-key", Severity::kWarning, remarks.subject,
           io::cat("RabbitMQ refuses to import it, unless a plugin defines the key ",
                   io::quote(key), '.')});
    }
    return true;
  });
  if (known.definition.empty() || remarks.version > model::kNewestVersion) return;
  const model::Status status = model::internal::check_policy(known, remarks.version, false);
  if (!status.ok()) remarks.refused(status.reason);
}

void check_version(const std::string& version, Findings& findings) {
  const std::optional<model::Version> stated = parse_version(version);
  const model::Version used =
      std::clamp(stated.value_or(model::Version()), model::kOldestVersion, model::kNewestVersion);
  if (stated == used) return;
  findings.push_back({"version-not-modelled", Severity::kWarning, "RabbitMQ " + io::quote(version),
                      io::cat("This version is ",
                              !stated         ? "not known to"
                              : stated > used ? "newer than"
                                              : "older than",
                              " the model. It is explained by the rules of ", series_of(used),
                              ", and its own may differ.")});
}

}  // namespace weir::tool::rabbitmq
