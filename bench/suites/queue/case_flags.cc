#include "bench/suites/queue/case_flags.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace weir::bench {
namespace {

using PlainText = absl::StatusOr<std::string>;

constexpr std::uint64_t kMostThreads = 512;
constexpr std::uint64_t kLongestWorkNs = 100'000;
constexpr std::size_t kLongestList = 32;

absl::Status expected(const auto&... what) {
  return absl::InvalidArgumentError(absl::StrCat("expected ", what...));
}

std::vector<std::string> items_of(std::string_view list) {
  return absl::StrSplit(std::string(list), ',', absl::SkipWhitespace());
}

template <Quantity kQuantity, std::uint64_t kLeast, std::uint64_t kMost>
absl::StatusOr<std::uint64_t> within(std::string_view text, ReadNumber number) {
  absl::StatusOr<std::uint64_t> value = number(text, kQuantity);
  if (value.ok() && (*value < kLeast || *value > kMost)) return expected(kLeast, " to ", kMost);
  return value;
}

template <auto kField, auto kRead>
PlainText read_one(std::string_view text, ReadNumber number, CustomCase& asked) {
  const absl::StatusOr<std::uint64_t> value = kRead(text, number);
  if (!value.ok()) return value.status();
  asked.*kField = *value;
  return absl::StrCat(*value);
}

template <auto kField, auto kRead>
PlainText read_list(std::string_view text, ReadNumber number, CustomCase& asked) {
  std::vector<std::uint64_t> values;
  for (const std::string& item : items_of(text)) {
    const absl::StatusOr<std::uint64_t> value = kRead(item, number);
    if (!value.ok()) return value.status();
    values.push_back(*value);
  }
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.empty() || values.size() > kLongestList) {
    return expected("1 to ", kLongestList, " values, joined by commas");
  }
  asked.*kField = values;
  return absl::StrJoin(values, ",");
}

PlainText read_rates(std::string_view text, ReadNumber number, CustomCase& asked) {
  asked.rates.clear();
  asked.finds_rate = text == "auto";
  if (asked.finds_rate) return std::string(text);
  return read_list<&CustomCase::rates, within<Quantity::kPerSecond, 100, 1'000'000'000>>(
      text, number, asked);
}

PlainText read_payload(std::string_view text, ReadNumber /*number*/, CustomCase& asked) {
  return asked.own_payload = text;
}

PlainText read_overflow(std::string_view text, ReadNumber /*number*/, CustomCase& asked) {
  asked.overflow = parse_overflow(text);
  if (!asked.overflow) return expected("reject, drop-incoming, drop-oldest, block or grow");
  return std::string(text);
}

PlainText read_needs(std::string_view text, ReadNumber /*number*/, CustomCase& asked) {
  for (const std::string& word : items_of(text)) {
    const auto* const known = std::find_if(kPromiseNames.begin(), kPromiseNames.end(),
                                           [&](const auto& each) { return each.second == word; });
    if (known == kPromiseNames.end()) {
      return expected("one-order, byte-limit or lock-free, joined by commas");
    }
    asked.needs |= known->first;
  }
  return std::string(text);
}

constexpr auto kWork = within<Quantity::kNanoseconds, 0, kLongestWorkNs>;

constexpr std::array<CaseFlag, 11> kCaseFlags{{
    {"--producers", "LIST", "Threads that push (default: 1); 1,2,4 draws a curve",
     read_list<&CustomCase::producers, within<Quantity::kCount, 1, kMostThreads>>},
    {"--consumers", "N", "Threads that pop (default: 1)",
     read_one<&CustomCase::consumers, within<Quantity::kCount, 0, kMostThreads>>},
    {"--work", "TIME", "A producer's work between calls (default: 200 ns); 0 is flat out",
     read_one<&CustomCase::work_ns, kWork>},
    {"--consumer-work", "TIME", "A consumer's work on a message (default: it keeps up)",
     read_one<&CustomCase::consumer_work_ns, kWork>},
    {"--rate", "LIST", "Pace the producers at these total rates; auto finds each queue's highest",
     read_rates},
    {"--payload-bytes", "SIZE", "The size of each message",
     read_one<&CustomCase::payload_bytes, within<Quantity::kBytes, 1, kLargestStatedBytes>>},
    {"--payload", "NAME", "Or a WEIR_BENCH_PAYLOAD of the program", read_payload},
    {"--max-count", "N", "The limit in messages",
     read_one<&CustomCase::max_count, within<Quantity::kCount, 1, 1 << 20>>},
    {"--max-bytes", "SIZE", "The limit in bytes",
     read_one<&CustomCase::max_bytes, within<Quantity::kBytes, 1, std::uint64_t{1} << 34>>},
    {"--overflow", "STRATEGY", "reject (default), drop-incoming, drop-oldest, block or grow",
     read_overflow},
    {"--needs", "LIST", "Only queues with these: one-order,byte-limit,lock-free", read_needs},
}};

}  // namespace

std::span<const CaseFlag> case_flags() { return kCaseFlags; }

}  // namespace weir::bench
