#include "tools/weir/formats/results/read.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "tools/weir/base/io/fields.h"
#include "tools/weir/base/io/parse.h"
#include "tools/weir/base/io/status.h"
#include "tools/weir/base/io/text.h"
#include "tools/weir/base/io/units.h"
#include "tools/weir/formats/results/summary_file.h"

namespace weir::tool::results {
namespace {

constexpr std::size_t kMostMetrics = 1002;  // The counters and the two times.
constexpr int kMostThreads = 1 << 20;

// The numbers in a row that are no measurement.
constexpr std::array<std::string_view, 6> kBookkeeping{"family_index", "per_family_instance_index",
                                                       "repetitions",  "repetition_index",
                                                       "threads",      "iterations"};

Context read_context(const io::Field& field) {
  Context context;
  context.num_cpus = static_cast<int>(field["num_cpus"].integer(-1, kMostThreads).value_or(0));
  for (const io::Field& cache : field["caches"].items()) {
    const std::int64_t bytes = cache["size"].integer().value_or(0);
    context.caches.push_back({cache["type"].string().value_or(""),
                              static_cast<int>(cache["level"].integer(-1, 99).value_or(0)),
                              static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 0))});
  }
  for (const auto& [key, value] : field.json().members()) {
    if (const auto text = value.as_string()) {
      context.fields[key] = *text;
    } else if (value.is_number() || value.is_bool()) {
      context.fields[key] = io::write_json(value, io::JsonLayout::kOneLine);
    }
  }
  return context;
}

double nanoseconds_per_unit(const io::Field& row) {
  constexpr std::array kScales{1.0, 1e3, 1e6, 1e9};
  return kScales[row["time_unit"].choice({"ns", "us", "ms", "s"}).value_or(0)];
}

// Early versions give the number only in the name.
int threads_of(const io::Field& row, std::string_view name) {
  constexpr std::string_view kMark = "/threads:";
  double threads = 1;
  if (const auto stated = row.json()["threads"].as_double()) {
    threads = *stated;
  } else if (const std::size_t at = name.rfind(kMark); at != std::string_view::npos) {
    threads = io::parse_number(name.substr(at + kMark.size())).value_or(1);
  }
  return threads >= 1 && threads <= kMostThreads ? static_cast<int>(threads) : 1;
}

// Gathers rows, which may come in any order, into benchmarks.
class RowGatherer {
 public:
  // With `keep_apart`, benchmarks that share a name are told apart by their place in the program.
  RowGatherer(const io::Json& rows, bool keep_apart) : keep_apart_(keep_apart) {
    constexpr std::string_view kSuffix = "_stddev";
    for (const io::Json& row : rows.items()) {
      const std::string_view name = row["name"].as_string().value_or("");
      if (name.ends_with(kSuffix)) repeated_.insert(name.substr(0, name.size() - kSuffix.size()));
      if (const auto place = place_of(row)) {
        places_[std::string(split_name(row, name).first)][*place] = 0;
      }
    }
    // By place, because random interleaving changes the order of the rows.
    for (auto& [name, places] : places_) {
      std::size_t number = 0;
      for (auto& place : places) place.second = ++number;
    }
  }

  void add(const io::Field& row) {
    const std::string full_name = row["name"].required().string().value_or("");
    const io::Json& json = row.json();
    const bool timed = json.find(kRealTime) != nullptr;
    if (!timed && (json.find("big_o") != nullptr || json.find("rms") != nullptr)) return;

    const auto [name, aggregate] = split_name(json, full_name);
    Benchmark& benchmark = named(name, keep_apart_ ? number_among_namesakes(json, name) : 1);
    benchmark.threads = threads_of(row, name);
    if (const auto label = json["label"].as_string()) benchmark.label = *label;
    if (row["error_occurred"].boolean().value_or(false)) {
      worsen(benchmark, Outcome::kError, json["error_message"]);
    } else if (row["skipped"].boolean().value_or(false)) {
      worsen(benchmark, Outcome::kSkipped, json["skip_message"]);
    } else if (!timed) {
      row.fail("has no \"real_time\", so this is not a Google Benchmark result");
    } else if (benchmark.outcome == Outcome::kMeasured) {
      add_values(row, aggregate, benchmark);
    }
  }

  std::vector<Benchmark> take() { return std::move(benchmarks_); }

 private:
  // The benchmark's name, and the aggregate's if the row is one.
  std::pair<std::string_view, std::string_view> split_name(const io::Json& row,
                                                           std::string_view name) const {
    const auto type = row["run_type"].as_string();
    if (type && type != "aggregate") return {name, {}};
    const std::size_t cut = std::min(name.rfind('_'), name.size());
    const std::string_view stem = name.substr(0, cut);
    const std::string_view suffix = name.substr(std::min(cut + 1, name.size()));
    if (type) {
      const std::string_view aggregate = row["aggregate_name"].as_string().value_or(suffix);
      return {row["run_name"].as_string().value_or(stem), aggregate.empty() ? "other" : aggregate};
    }
    // Before run_type, only a "_stddev" row tells an aggregate from a benchmark named "x_mean".
    const bool known = suffix == "mean" || suffix == "median" || suffix == "stddev";
    if (known && repeated_.contains(stem)) return {stem, suffix};
    return {name, {}};
  }

  using Place = std::pair<std::int64_t, std::int64_t>;

  static std::optional<Place> place_of(const io::Json& row) {
    const auto family = row["family_index"].as_int();
    if (!family) return std::nullopt;
    return Place{*family, row["per_family_instance_index"].as_int().value_or(0)};
  }

  std::size_t number_among_namesakes(const io::Json& row, std::string_view name) {
    if (const auto place = place_of(row)) return places_[std::string(name)][*place];
    // Early versions give no place, but there a namesake starts its repetitions anew.
    std::size_t& starts = starts_[std::string(name)];
    if (row["repetition_index"].as_int() == 0) ++starts;
    return std::max<std::size_t>(starts, 1);
  }

  Benchmark& named(std::string_view name, std::size_t number) {
    const auto [entry, added] = index_.try_emplace(
        number > 1 ? io::cat(name, " #", number) : std::string(name), benchmarks_.size());
    if (added) {
      benchmarks_.push_back(
          {.name = entry->first, .shared_name = std::string(number > 1 ? name : "")});
    }
    return benchmarks_[entry->second];
  }

  static void worsen(Benchmark& benchmark, Outcome outcome, const io::Json& message) {
    if (outcome <= benchmark.outcome) return;
    benchmark.outcome = outcome;
    benchmark.message = message.as_string().value_or("");
    benchmark.metrics.clear();
  }

  static void add_values(const io::Field& row, std::string_view aggregate, Benchmark& benchmark) {
    const double scale = nanoseconds_per_unit(row);
    if (aggregate.empty()) benchmark.iterations = row.json()["iterations"].as_double().value_or(0);
    if (aggregate == "stddev") {
      // Some versions give the number only in the place of the iterations.
      const auto stated = row.json()["repetitions"].as_uint().value_or(0);
      const auto counted = row.json().find("run_type") ? row.json()["iterations"].as_uint() : 0;
      benchmark.repetitions = static_cast<double>(stated > 0 ? stated : counted.value_or(0));
    }
    for (const auto& [key, value] : row.json().members()) {
      if (is_time(key) && !value.is_number() && !value.is_null()) {
        return row[key].fail(io::cat("expected a number, not ", io::describe(value)));
      }
      const double number = value.as_double().value_or(NAN) * (is_time(key) ? scale : 1);
      if (!std::isfinite(number) || std::count(kBookkeeping.begin(), kBookkeeping.end(), key) > 0) {
        continue;
      }
      Metric& metric = benchmark.metric(key);
      if (benchmark.metrics.size() > kMostMetrics) return row.fail("has over 1,000 counters");
      if (aggregate.empty()) metric.samples.push_back(number);
      if (aggregate == "mean") metric.mean = number;
      if (aggregate == "median") metric.median = number;
      if (aggregate == "stddev") metric.stddev = number;
    }
    if (row.json().find(kRoundTimes) == nullptr) return;
    std::vector<double>& times = benchmark.metric(kRealTime).samples;
    times.clear();
    for (const io::Field& time : row[kRoundTimes].items()) {
      times.push_back(time.required().number().value_or(0));
    }
  }

  bool keep_apart_;
  std::map<std::string, std::map<Place, std::size_t>> places_;
  std::unordered_map<std::string, std::size_t> starts_;
  std::unordered_set<std::string_view> repeated_;
  std::unordered_map<std::string, std::size_t> index_;
  std::vector<Benchmark> benchmarks_;
};

// Early versions did not escape the program's path, which on Windows is then not JSON.
std::optional<std::string> with_path_repaired(std::string_view text) {
  const std::size_t first = text.find("\"executable\"");
  const std::size_t end = text.find('\n', first);
  if (end == std::string_view::npos || text.find('\\', first) > end) return std::nullopt;
  std::string repaired(text);
  std::replace(&repaired[first], &repaired[end], '\\', '/');
  return repaired;
}

// A value such as 1,234,567 or 1,5e+02. The library writes each member on a line of its own.
std::optional<std::string_view> localised_number(std::string_view text) {
  for (const std::string_view line : io::split(text, '\n')) {
    const std::size_t colon = line.find("\": ");
    if (colon == line.npos) continue;
    std::string_view value = io::trim(line.substr(colon + 3));
    if (value.ends_with(',')) value.remove_suffix(1);
    constexpr std::string_view kDigitsAndMarks = "0123456789e+-.,' \u00a0\u202f\u2019";
    if (value.find_first_of("0123456789") == 0 &&
        value.find_first_not_of(kDigitsAndMarks) == value.npos &&
        value.find_last_of("0123456789") + 1 == value.size() && !io::parse_json(value, "").ok()) {
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Results> results_from_json(const io::Json& document, std::string_view source) {
  if (!document["benchmarks"].is_array()) {
    return io::bad_input(io::locate(source, document.position()),
                         ": not a Google Benchmark result: it has no \"benchmarks\" list");
  }
  io::Reader reader(document, source);
  Results results{.source = std::string(source), .context = read_context(reader.root()["context"])};
  // weir-bench registers each of its rows once for each round.
  RowGatherer gatherer(document["benchmarks"], results.context.field("weir_format").empty());
  for (const io::Field& row : reader.root()["benchmarks"].items()) {
    gatherer.add(row);
    if (!reader.ok()) break;
  }
  WEIR_RETURN_IF_ERROR(reader.status());
  results.benchmarks = gatherer.take();
  return results;
}

absl::StatusOr<Results> parse_results(std::string_view text, std::string_view source) {
  const std::string_view content = io::trim(text);
  if (content.empty()) {
    return io::bad_input(source, ":1:1: the file is empty, as when a filter matches no benchmark");
  }
  // A counter may share its name with one of the library's members.
  constexpr io::JsonOptions kOptions{.allow_non_finite = true, .allow_duplicate_keys = true};
  absl::StatusOr<io::Json> document = io::parse_json(text, source, kOptions);
  if (!document.ok()) {
    if (const auto repaired = with_path_repaired(text)) {
      document = io::parse_json(*repaired, source, kOptions);
    }
  }
  if (document.ok()) return results_from_json(*document, source);
  if (const auto number = localised_number(text)) {
    return io::bad_input(io::message_of(document.status()), "; Google Benchmark wrote the number ",
                         io::quote(*number), " in the program's locale, which is not JSON. Run it ",
                         "with LC_ALL=C, or remove its call of std::locale::global");
  }
  if (content.front() == '{' || content.front() == '[') return document.status();
  return io::bad_input(io::message_of(document.status()),
                       "; save results as JSON, with --benchmark_out=FILE");
}

absl::StatusOr<Results> read_results(const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(const std::string text, io::read_text(path));
  return parse_results(text, path);
}

}  // namespace weir::tool::results
