// The keys of arguments and policies that each version of RabbitMQ takes, and their values.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

#include "rabbitmq/validation.h"
#include "weir/rabbitmq/version.h"

namespace weir::rabbitmq::internal::keys {

// Sets of queue types, and of kinds of policy.
inline constexpr unsigned kNone = 0, kClassic = 1, kQuorum = 2, kStream = 4, kAnyType = 7;
inline constexpr unsigned kPlain = 1, kOperator = 2, kBoth = 3;

enum class Shape : std::uint8_t { kAny, kText, kChoice, kBoolean, kInteger, kNatural, kPositive };

struct KeyRule {
  std::string_view name;
  Shape shape;
  unsigned argument_of;  // With "x-" before it.
  unsigned policy_of;
  unsigned foreign_to;
  std::string_view choices{};  // Each between two spaces.
};

struct EarlierRule {
  Version until;  // The first version that it no longer holds for.
  KeyRule rule;
};

inline constexpr std::string_view kOverflows = " drop-head reject-publish reject-publish-dlx ";
inline constexpr std::string_view kLocators =
    " client-local balanced random least-leaders min-masters ";

// As the newest version has them, without plugins.
inline constexpr std::array kKeyRules = std::to_array<KeyRule>({
    {"max-length", Shape::kNatural, kClassic | kQuorum, kBoth, kStream},
    {"max-length-bytes", Shape::kNatural, kAnyType, kBoth, kNone},
    {"overflow", Shape::kChoice, kClassic | kQuorum, kBoth, kStream, kOverflows},
    {"message-ttl", Shape::kNatural, kClassic | kQuorum, kBoth, kStream},
    {"expires", Shape::kPositive, kClassic | kQuorum, kBoth, kStream},
    {"dead-letter-exchange", Shape::kText, kClassic | kQuorum, kPlain, kStream},
    {"dead-letter-routing-key", Shape::kText, kClassic | kQuorum, kPlain, kStream},
    {"dead-letter-strategy", Shape::kChoice, kQuorum, kPlain, kClassic | kStream,
     " at-most-once at-least-once "},
    {"delivery-limit", Shape::kInteger, kQuorum, kBoth, kClassic | kStream},
    {"alternate-exchange", Shape::kText, kNone, kPlain, kNone},
    {"consumer-timeout", Shape::kNatural, kQuorum, kPlain, kNone},
    {"queue-type", Shape::kChoice, kAnyType, kNone, kNone, " classic quorum stream "},
    {"max-priority", Shape::kNatural, kClassic, kNone, kQuorum | kStream},
    {"single-active-consumer", Shape::kBoolean, kClassic | kQuorum, kNone, kNone},
    {"queue-mode", Shape::kChoice, kClassic, kPlain, kQuorum | kStream, " default lazy "},
    {"queue-version", Shape::kPositive, kClassic, kBoth, kNone},
    {"queue-master-locator", Shape::kText, kClassic, kBoth, kQuorum | kStream},
    {"queue-leader-locator", Shape::kChoice, kAnyType, kPlain, kNone, kLocators},
    {"max-in-memory-length", Shape::kNatural, kQuorum, kBoth, kClassic | kStream},
    {"max-in-memory-bytes", Shape::kNatural, kQuorum, kBoth, kClassic | kStream},
    {"quorum-initial-group-size", Shape::kPositive, kQuorum, kNone, kNone},
    {"target-group-size", Shape::kPositive, kNone, kBoth, kClassic | kStream},
    {"max-age", Shape::kText, kStream, kPlain, kClassic | kQuorum},
    {"stream-max-segment-size-bytes", Shape::kNatural, kStream, kPlain, kClassic | kQuorum},
    {"stream-filter-size-bytes", Shape::kNatural, kNone, kPlain, kNone},
    {"initial-cluster-size", Shape::kNatural, kStream, kPlain, kClassic | kQuorum},
    {"ha-mode", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-params", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-sync-mode", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-promote-on-shutdown", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-promote-on-failure", Shape::kAny, kNone, kNone, kQuorum | kStream},
    {"ha-sync-batch-size", Shape::kAny, kNone, kNone, kNone},
    {"delayed-retry-type", Shape::kText, kQuorum, kBoth, kNone},
    {"delayed-retry-min", Shape::kNatural, kQuorum, kBoth, kNone},
    {"delayed-retry-max", Shape::kNatural, kQuorum, kBoth, kNone},
    {"consumer-disconnected-timeout", Shape::kNatural, kQuorum, kPlain, kNone},
});

// Where earlier versions differ from that, oldest first.
inline constexpr std::array kEarlierRules = std::to_array<EarlierRule>({
    {{3, 11}, {"ha-mode", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{3, 11}, {"ha-params", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{3, 11}, {"ha-sync-mode", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{3, 12}, {"overflow", Shape::kChoice, kClassic | kQuorum, kPlain, kStream, kOverflows}},
    {{3, 12}, {"queue-version", Shape::kPositive, kClassic, kPlain, kNone}},
    {{3, 12}, {"consumer-timeout", Shape::kNatural, kNone, kNone, kNone}},
    {{3, 12}, {"max-in-memory-length", Shape::kNatural, kQuorum, kBoth, kStream}},
    {{3, 12}, {"max-in-memory-bytes", Shape::kNatural, kQuorum, kBoth, kStream}},
    {{3, 13}, {"target-group-size", Shape::kPositive, kNone, kNone, kNone}},
    {{3, 13}, {"stream-filter-size-bytes", Shape::kNatural, kNone, kNone, kNone}},
    {{4, 0}, {"queue-master-locator", Shape::kText, kClassic, kPlain, kQuorum | kStream}},
    {{4, 0}, {"delivery-limit", Shape::kNatural, kQuorum, kBoth, kClassic | kStream}},
    {{4, 0},
     {"queue-leader-locator", Shape::kChoice, kQuorum | kStream, kPlain, kClassic, kLocators}},
    {{4, 0}, {"ha-mode", Shape::kAny, kNone, kBoth, kQuorum | kStream}},
    {{4, 0}, {"ha-params", Shape::kAny, kNone, kBoth, kQuorum | kStream}},
    {{4, 0}, {"ha-sync-mode", Shape::kAny, kNone, kBoth, kQuorum | kStream}},
    {{4, 0}, {"ha-promote-on-shutdown", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{4, 0}, {"ha-promote-on-failure", Shape::kAny, kNone, kPlain, kQuorum | kStream}},
    {{4, 0}, {"ha-sync-batch-size", Shape::kAny, kNone, kPlain, kNone}},
    {{4, 3}, {"consumer-timeout", Shape::kNatural, kNone, kPlain, kNone}},
    {{4, 3}, {"delayed-retry-type", Shape::kText, kNone, kNone, kNone}},
    {{4, 3}, {"delayed-retry-min", Shape::kNatural, kNone, kNone, kNone}},
    {{4, 3}, {"delayed-retry-max", Shape::kNatural, kNone, kNone, kNone}},
    {{4, 3}, {"consumer-disconnected-timeout", Shape::kNatural, kNone, kNone, kNone}},
});

// Narrows the values that a key's shape allows.
struct ValueRule {
  std::string_view name;
  unsigned argument_of = kNone;
  bool of_policies = false;
  Version from{0, 0};
  Version until{std::numeric_limits<int>::max(), 0};
  std::int64_t least = 0;
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::string_view choices{};  // If there are none, the value is a number.
};

inline constexpr std::string_view kLeaderLocators = " client-local balanced random least-leaders ";

inline constexpr std::array kValueRules = std::to_array<ValueRule>({
    {.name = "max-priority", .argument_of = kClassic, .most = 255},
    {.name = "expires", .argument_of = kClassic | kQuorum, .least = 1, .most = kLongestTtl.count()},
    {.name = "queue-version", .argument_of = kClassic, .from = {4, 3}, .least = 2, .most = 2},
    {.name = "queue-version", .argument_of = kClassic, .of_policies = true, .least = 1, .most = 2},
    {.name = "queue-leader-locator", .of_policies = true, .choices = kLeaderLocators},
    {.name = "queue-leader-locator",
     .argument_of = kAnyType,
     .until = {4, 0},
     .choices = kLeaderLocators},
    {.name = "queue-master-locator",
     .argument_of = kClassic,
     .of_policies = true,
     .until = {4, 0},
     .choices = " client-local random min-masters "},
    {.name = "queue-master-locator", .of_policies = true, .choices = kLocators},
    {.name = "initial-cluster-size", .argument_of = kStream, .least = 1},
    {.name = "stream-max-segment-size-bytes",
     .argument_of = kStream,
     .of_policies = true,
     .most = 3'000'000'000},
    {.name = "stream-filter-size-bytes",
     .argument_of = kStream,
     .of_policies = true,
     .from = {3, 13},
     .least = 16,
     .most = 255},
    {.name = "delayed-retry-type",
     .of_policies = true,
     .choices = " disabled all failed returned "},
    {.name = "delayed-retry-min", .of_policies = true, .least = 1},
    {.name = "delayed-retry-max", .of_policies = true, .least = 1},
});

}  // namespace weir::rabbitmq::internal::keys
