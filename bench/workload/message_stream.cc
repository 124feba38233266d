#include "bench/workload/message_stream.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

namespace weir::bench {
namespace {

// Each has a stream of its own, so that changing the sizes, say, leaves the times as they were.
enum class Draw : std::uint8_t { kTimes, kSizes, kKeys, kWork };

constexpr std::uint64_t kFirstFlowStream = std::uint64_t{1} << 16;  // Past those.

Random stream_for(const Workload& workload, std::size_t producer, Draw draw) {
  return {workload.seed, producer * 4 + static_cast<std::uint64_t>(draw)};
}

std::uint64_t share_of_messages(const Workload& workload, std::size_t producer) {
  if (!workload.messages) return std::numeric_limits<std::uint64_t>::max();
  const bool takes_extra = producer < *workload.messages % workload.producers;
  return *workload.messages / workload.producers + (takes_extra ? 1 : 0);
}

std::uint64_t draw_size(const Workload& workload, Random& random) {
  if (workload.sizes == Sizes::kFixed) return workload.size;
  if (workload.sizes == Sizes::kUniform) {
    return workload.min_size + random.below(workload.max_size - workload.min_size + 1);
  }
  const double size =
      static_cast<double>(workload.size) * portable_exp(workload.size_sigma * draw_normal(random));
  return static_cast<std::uint64_t>(std::clamp(std::round(size),
                                               static_cast<double>(workload.min_size),
                                               static_cast<double>(workload.max_size)));
}

// Follows a queue without limits, served by one consumer as fast as all of them together.
class Surveyor {
 public:
  explicit Surveyor(const MessageStream& traffic)
      : workload_(traffic.workload()), timer_(sustained_drain_rate(workload_, traffic.rates()), 1) {
    survey_.offered_by_flow.resize(workload_.flows.size());
  }

  // False once the run would last too long.
  bool add(const Ticket& ticket) {
    survey_.offered += {1, ticket.bytes};
    if (!workload_.flows.empty()) survey_.offered_by_flow[ticket.flow] += {1, ticket.bytes};
    survey_.largest_bytes = std::max(survey_.largest_bytes, ticket.bytes);
    survey_.last_arrival = ticket.scheduled;
    const Duration start = available_from(workload_, std::max(survey_.drained, ticket.scheduled));
    if (start - ticket.scheduled > worst_delay_ || start == kNever) {
      worst_delay_ = start - ticket.scheduled;
      survey_.burst_end = start == kNever ? kNever : available_from(workload_, ticket.scheduled);
    }
    survey_.drained = start == kNever ? kNever : start + timer_.time_for(ticket.work);
    return ticket.scheduled < kLongestRun && (start == kNever || survey_.drained < kLongestRun);
  }

  [[nodiscard]] const Survey& survey() const { return survey_; }

 private:
  const Workload& workload_;
  ServiceTimer timer_;
  Duration worst_delay_{};
  Survey survey_;
};

}  // namespace

MessageStream::Source::Source(const MessageStream& traffic, std::size_t producer)
    : traffic_(&traffic),
      left_(share_of_messages(traffic.workload(), producer)),
      times_(traffic.workload(), traffic.rates().arrival, producer,
             stream_for(traffic.workload(), producer, Draw::kTimes)),
      sizes_(stream_for(traffic.workload(), producer, Draw::kSizes)),
      keys_(stream_for(traffic.workload(), producer, Draw::kKeys)),
      work_(stream_for(traffic.workload(), producer, Draw::kWork)),
      flows_(traffic.workload().seed, kFirstFlowStream + producer),
      rows_to_next_(producer + 1) {
  if (!traffic.workload().traces.empty()) cursor_.emplace(traffic.workload());
}

bool MessageStream::Source::advance() {
  if (left_ == 0) return false;
  --left_;
  const Workload& workload = traffic_->workload();
  if (cursor_) {
    if (!advance_in_trace()) return false;
  } else {
    const std::optional<Duration> time = times_.next();
    if (!time) return false;
    ticket_.scheduled = *time;
    ticket_.bytes = draw_size(workload, sizes_);
    if (!workload.flows.empty()) draw_flow();
  }
  if (!cursor_ || !workload.traces.front()->has_keys()) draw_key();
  ticket_.work = work_of(workload, ticket_.bytes);
  if (workload.service == Service::kExponential) ticket_.work *= draw_exponential(work_);
  return true;
}

std::string_view MessageStream::Source::key() const {
  if (drawn_key_length_ == 0) return traced_key_;
  return {drawn_key_.data(), drawn_key_length_};
}

// Producers take the rows in turn.
bool MessageStream::Source::advance_in_trace() {
  TraceRow row;
  for (; rows_to_next_ > 0; --rows_to_next_) {
    if (!cursor_->next(row)) return false;
  }
  rows_to_next_ = traffic_->workload().producers;
  ticket_.scheduled = row.time;
  ticket_.bytes = row.bytes;
  ticket_.flow = row.flow;
  traced_key_ = row.key;
  return true;
}

void MessageStream::Source::draw_flow() {
  const std::vector<double>& shares = traffic_->cumulative_shares_;
  const auto found =
      std::lower_bound(shares.begin(), shares.end() - 1, flows_.unit() * shares.back());
  ticket_.flow = static_cast<std::uint16_t>(found - shares.begin());
}

void MessageStream::Source::draw_key() {
  constexpr std::size_t kPrefixLength = 4;
  const std::uint64_t key =
      traffic_->zipf_ ? traffic_->zipf_->draw(keys_) : keys_.below(traffic_->workload().keys);
  char* const begin = drawn_key_.data();
  const char* end = std::to_chars(begin + kPrefixLength, begin + drawn_key_.size(), key).ptr;
  drawn_key_length_ = static_cast<std::size_t>(end - begin);
}

MessageStream::MessageStream(const Workload& workload, Rates rates)
    : workload_(&workload), rates_(rates) {
  if (workload.key_spread == KeySpread::kZipf) {
    zipf_ = std::make_shared<Zipf>(workload.keys, workload.zipf_exponent);
  }
  double sum = 0;
  for (const Flow& flow : workload.flows) cumulative_shares_.push_back(sum += flow.share);
}

absl::StatusOr<MessageStream> MessageStream::resampled(
    const Workload& workload, const std::function<bool()>& keep_going) const {
  MessageStream traffic = *this;
  traffic.workload_ = &workload;
  if (absl::Status status = traffic.take_survey(keep_going); !status.ok()) return status;
  return traffic;
}

absl::StatusOr<MessageStream> MessageStream::create(const Workload& workload, Rates rates,
                                                    const std::function<bool()>& keep_going) {
  MessageStream traffic(workload, rates);
  if (absl::Status status = traffic.take_survey(keep_going); !status.ok()) return status;
  return traffic;
}

absl::Status MessageStream::take_survey(const std::function<bool()>& keep_going) {
  using Due = std::pair<Duration, std::size_t>;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due;
  std::vector<Source> sources;
  sources.reserve(workload_->producers);
  for (std::size_t producer = 0; producer < workload_->producers; ++producer) {
    Source& source = sources.emplace_back(*this, producer);
    if (source.advance()) due.emplace(source.ticket().scheduled, producer);
  }
  Surveyor surveyor(*this);
  while (!due.empty()) {
    const std::size_t producer = due.top().second;
    due.pop();
    Source& source = sources[producer];
    if (!surveyor.add(source.ticket())) {
      return absl::InvalidArgumentError(
          "the run would last more than 100 years; raise the rates or send fewer messages");
    }
    if (source.advance()) due.emplace(source.ticket().scheduled, producer);
    if (surveyor.survey().offered.count % 65536 == 0 && keep_going && !keep_going()) {
      return absl::CancelledError("interrupted");
    }
  }
  survey_ = surveyor.survey();
  if (workload_->traces.empty()) return absl::OkStatus();
  const std::uint64_t rows = Playback::rows_of(*workload_->traces.front(), workload_->replay);
  const bool whole = survey_.offered.count == std::min(rows, workload_->messages.value_or(rows));
  return whole ? absl::OkStatus() : unreadable_trace();
}

double mean_size(const Workload& workload) {
  if (!workload.traces.empty()) return workload.traces.front()->mean_bytes();
  constexpr int kDraws = 100'000;
  Random random(0, 0);
  double sum = 0;
  for (int draw = 0; draw < kDraws; ++draw) sum += static_cast<double>(draw_size(workload, random));
  return sum / kDraws;
}

Duration ServiceTimer::time_for(double work) {
  const double exact = std::min(mean_ * work + carried_, static_cast<double>(kLongestRun.count()));
  const auto whole = static_cast<Duration::rep>(exact);
  carried_ = exact - static_cast<double>(whole);
  return Duration(whole);
}

}  // namespace weir::bench
