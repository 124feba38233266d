// A writer of the Prometheus text format, version 0.0.4.
//
// Samples may be added in any order; those of one name are written together. Label values may be
// any bytes. Not thread-safe: make one for each scrape.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "weir/internal/metrics_escape.h"
#include "weir/internal/platform/failure.h"

namespace weir {

// Prometheus wants counters to end in _total. kUntyped is for names that are not yours to choose.
enum class MetricType : std::uint8_t { kCounter, kGauge, kUntyped };

struct Metric {
  std::string_view name;
  MetricType type = MetricType::kGauge;
  std::string_view help;
};

struct MetricLabel {
  std::string name;
  std::string value;
};
using MetricLabels = std::vector<MetricLabel>;

class MetricsText {
 public:
  static constexpr std::string_view kContentType = "text/plain; version=0.0.4; charset=utf-8";

  // Throws std::invalid_argument, and adds nothing, for what Prometheus would refuse: a malformed
  // name, a repeated label, a second type for one name, or a second sample of one series.
  template <class Number>
  requires std::integral<Number> || std::floating_point<Number>
  void sample(const Metric& metric, const MetricLabels& labels, Number value) {
    append(metric, labels, format(value));
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, family] : families_) all += family.text;
    return all;
  }

 private:
  struct Family {
    MetricType type;
    std::string text;
    std::unordered_set<std::string> series{};
  };

  static std::string format(std::integral auto value) { return std::to_string(+value); }

  static std::string format(std::floating_point auto value) {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
    std::array<char, 32> digits{};
    char* const first = digits.data();
    return {first, std::to_chars(first, first + digits.size(), static_cast<double>(value)).ptr};
  }

  static void require(bool condition, std::string_view name, std::string_view problem) {
    if (condition) return;
    internal::fail_with<std::invalid_argument>("weir: metric \"" + std::string(name) + "\" " +
                                               std::string(problem));
  }

  // Sorted by name, so that one series has one spelling.
  static std::string format_labels(std::string_view metric, const MetricLabels& labels) {
    std::vector<const MetricLabel*> sorted;
    sorted.reserve(labels.size());
    for (const MetricLabel& label : labels) sorted.push_back(&label);
    std::sort(sorted.begin(), sorted.end(), [](auto* a, auto* b) { return a->name < b->name; });

    std::string text;
    std::string_view previous;
    for (const MetricLabel* label : sorted) {
      require(internal::is_label_name(label->name), metric, "has a malformed label name");
      require(label->name != previous, metric, "repeats a label");
      previous = label->name;
      text.append(text.empty() ? "{" : ",").append(label->name).append("=\"");
      internal::append_escaped(text, label->value, internal::Quotes::kEscape);
      text += '"';
    }
    if (!text.empty()) text += '}';
    return text;
  }

  static std::string heading(const Metric& metric) {
    constexpr std::array<std::string_view, 3> kTypes{"counter", "gauge", "untyped"};
    std::string text = "# HELP ";
    text.append(metric.name).append(" ");
    internal::append_escaped(text, metric.help, internal::Quotes::kKeep);
    text.append("\n# TYPE ").append(metric.name).append(" ");
    return text.append(kTypes.at(static_cast<std::size_t>(metric.type))).append("\n");
  }

  void append(const Metric& metric, const MetricLabels& labels, std::string_view value) {
    const std::string series = format_labels(metric.name, labels);
    auto found = families_.find(metric.name);
    if (found == families_.end()) {
      require(internal::is_metric_name(metric.name), metric.name, "has a malformed name");
      found = families_.emplace(metric.name, Family{metric.type, heading(metric)}).first;
    }
    Family& family = found->second;
    require(family.type == metric.type, metric.name, "already has another type");
    if (!family.series.insert(series).second) {
      require(false, metric.name, "already has the series " + series);
    }
    family.text.append(metric.name).append(series).append(" ").append(value).append("\n");
  }

  std::map<std::string, Family, std::less<>> families_;
};

}  // namespace weir
