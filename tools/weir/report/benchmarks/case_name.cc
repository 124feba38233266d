#include "tools/weir/report/benchmarks/case_name.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::report {
namespace {

constexpr std::size_t kThreadsSegment = 2;
constexpr std::size_t kPayloadSegment = 3;
constexpr std::size_t kMostSegments = 12;
constexpr std::string_view kBasicPayload = "8B";

// "2t" is two threads that each push and pop; "4p1c" is four producers and one consumer.
struct Threads {
  std::uint64_t both = 0;
  std::uint64_t producers = 0;
  std::uint64_t consumers = 0;
};

// Takes a number and that letter off the front of `text`; 0 if they are not there.
std::uint64_t take_count(std::string_view& text, char letter) {
  std::uint64_t count = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const auto digits = static_cast<std::size_t>(end - text.data());
  if (count == 0 || digits == text.size() || text[digits] != letter) return 0;
  text.remove_prefix(digits + 1);
  return count;
}

std::optional<Threads> threads_in(const std::vector<std::string_view>& segments) {
  if (segments.size() <= kPayloadSegment || segments[kThreadsSegment].empty()) return std::nullopt;
  std::string_view text = segments[kThreadsSegment];
  const Threads threads{take_count(text, 't'), take_count(text, 'p'), take_count(text, 'c')};
  return text.empty() ? std::optional(threads) : std::nullopt;
}

std::string with_segment(const std::vector<std::string_view>& segments, std::size_t place,
                         std::string_view replacement) {
  std::vector<std::string> pieces(segments.begin(), segments.end());
  pieces[place] = replacement;
  return io::join(pieces, "/");
}

void add_thread_points(std::vector<ScalingPoint>& points,
                       const std::vector<std::string_view>& segments) {
  const std::optional<Threads> threads = threads_in(segments);
  if (!threads) return;
  const auto add = [&](std::string_view pattern, std::string counts, std::uint64_t number) {
    points.push_back({with_segment(segments, kThreadsSegment, pattern), std::move(counts),
                      static_cast<double>(number)});
  };
  if (threads->both > 0) return add("Nt", "threads", threads->both);
  if (threads->consumers == 0) return add("Np", "producers", threads->producers);
  if (threads->producers == threads->consumers) {
    add("NpNc", "producers, with as many consumers", threads->producers);
  }
  if (threads->consumers == 1) add("Np1c", "producers, with one consumer", threads->producers);
  if (threads->producers == 1) add("1pNc", "consumers, with one producer", threads->consumers);
}

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kWorkingLoads{{
    {"feed", "a steady feed"},
    {"poll", "the consumer polls"},
    {"drain", "the consumer drains"},
    {"overload", "overload, evicting"},
    {"pair", "threads push and pop"},
    {"hand-off", "hand-off latency"},
    {"fan-in", "many producers"},
}};

// For the cases that make no load of their own.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kOtherFamilies{{
    {"pair", "pushes and pops"},
    {"stream", "a stream"},
    {"evict", "evicting"},
    {"evict-many", "evicting many at once"},
    {"enqueue", "pushing with room"},
    {"refuse", "refusals"},
    {"pingpong", "round trips"},
    {"custom", "your case"},
    {"scaling", "a steady feed"},
    {"paced", "paced producers"},
    {"highest-rate", "the highest rate"},
    {"crowded", "more threads than CPUs"},
    {"sleep", "a sleeping consumer"},
}};

std::string_view words_in(const auto& table, std::string_view family) {
  for (const auto& [known, words] : table) {
    if (known == family) return words;
  }
  return {};
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool is_working(const std::vector<std::string_view>& segments) {
  return segments.size() == kPayloadSegment + 2 && segments.back().starts_with("work:");
}

bool is_main_flat_out(const std::vector<std::string_view>& segments) {
  return is_among(segments[0], {"pair", "stream", "evict"}) &&
         is_among(segments[1], {"reject", "drop-oldest"}) &&
         (segments.size() == kPayloadSegment + 1 || segments.back() == "slow-consumer");
}

}  // namespace

std::string_view within_family(std::string_view name) {
  const std::size_t slash = name.find('/');
  return slash + 1 < name.size() ? name.substr(slash + 1) : name;
}

bool is_basic_case(std::string_view name) {
  const std::vector<std::string_view> segments = io::split(name, '/');
  return threads_in(segments) && segments[kPayloadSegment] == kBasicPayload &&
         (is_working(segments) || is_main_flat_out(segments));
}

std::string kind_of_load(std::string_view name) {
  const std::vector<std::string_view> segments = io::split(name, '/');
  const std::string_view family = segments[0];
  const std::optional<Threads> threads = threads_in(segments);
  if (is_curve_case(name)) return "";
  if (family == "custom" || family == "pingpong")
    return std::string(words_in(kOtherFamilies, family));
  if (const auto words = words_in(kWorkingLoads, family); !words.empty() && is_working(segments)) {
    const std::string_view payload = segments[kPayloadSegment];
    return is_among(payload, {kBasicPayload, "64B", "heap"}) ? std::string(words)
                                                             : io::cat("carrying ", payload);
  }
  if (threads && is_main_flat_out(segments)) {
    const bool alone = threads->both + threads->producers + threads->consumers == 1;
    return alone ? "flat out, one thread" : "flat out, contended";
  }
  const bool is_no_load = is_among(
      family, {"pair", "stream", "evict", "evict-many", "enqueue", "refuse", "shards", "features"});
  return is_no_load ? "" : std::string(family);
}

std::string case_in_words(std::string_view name) {
  const std::vector<std::string_view> segments = io::split(name, '/');
  const std::optional<Threads> threads = threads_in(segments);
  if (!threads) return std::string(name);
  std::vector<std::string> details;
  if (threads->both > 0) details.push_back(io::counted(threads->both, "thread"));
  if (threads->producers > 0) details.push_back(io::counted(threads->producers, "producer"));
  if (threads->consumers > 0) details.push_back(io::counted(threads->consumers, "consumer"));
  for (std::size_t i = kPayloadSegment; i < segments.size(); ++i) {
    if (segments[i].starts_with("work:")) {
      details.push_back(io::cat(segments[i].substr(segments[i].find(':') + 1), " ns of work"));
    } else if (segments[i] == "slow-consumer") {
      details.back() = io::counted(threads->consumers, "slow consumer");
    } else if (segments[i] != kBasicPayload) {
      details.emplace_back(segments[i]);
    }
  }
  std::string_view words = is_working(segments) ? words_in(kWorkingLoads, segments[0]) : "";
  if (words.empty()) words = words_in(kOtherFamilies, segments[0]);
  // A family that evicts says so in its words.
  const bool is_usual = segments[1] == "reject" || words.find("evicting") != std::string_view::npos;
  return io::cat(words.empty() ? segments[0] : words,
                 is_usual ? "" : io::cat(" under ", segments[1]), ": ", io::join(details, ", "));
}

bool is_curve_case(std::string_view name) {
  return is_among(family_of(name), {"scaling", "paced", "highest-rate", "crowded", "sleep"});
}

bool is_feature_case(std::string_view name) { return family_of(name) == "features"; }

std::string setting_of_curve(std::string_view name) {
  const std::vector<std::string_view> segments = io::split(name, '/');
  const std::optional<Threads> threads = threads_in(segments);
  if (!threads) return "";
  if (segments[0] == "scaling") return segments.back() == "overload" ? "in overload" : "with room";
  if (segments.back().starts_with("rate:")) return io::counted(threads->producers, "producer");
  return io::cat("under ", segments[1]);
}

std::vector<ScalingPoint> scaling_points_of(std::string_view name) {
  const std::vector<std::string_view> segments = io::split(name, '/');
  std::vector<ScalingPoint> points;
  if (segments.size() > kMostSegments) return points;
  // A working row's time is what a call adds, which is no rate.
  if (is_working(segments) || is_curve_case(name)) return points;
  add_thread_points(points, segments);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const std::size_t colon = segments[i].find(':');
    if (colon == std::string_view::npos) continue;
    const absl::StatusOr<std::uint64_t> number = io::parse_count(segments[i].substr(colon + 1));
    if (!number.ok()) continue;
    const std::string counts(segments[i].substr(0, colon));
    points.push_back(
        {with_segment(segments, i, counts + ":N"), counts, static_cast<double>(*number)});
  }
  return points;
}

}  // namespace weir::tool::report
