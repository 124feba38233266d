#include "tools/weir/formats/results/host.h"

#include <algorithm>
#include <array>
#include <vector>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::results {
namespace {

std::string describe_cache(const Cache& cache) {
  constexpr std::uint64_t kKibi = 1024;
  const char* use = "";
  if (cache.type == "Data") use = "d";
  if (cache.type == "Instruction") use = "i";
  std::uint64_t size = cache.bytes;
  const char* unit = "";
  for (const char* larger : {"K", "M"}) {
    if (size == 0 || size % kKibi != 0) break;
    size /= kKibi;
    unit = larger;
  }
  return io::cat("L", cache.level, use, " ", size, unit);
}

// The parts of a kind, each empty if the file does not give it.
std::array<std::string, 4> traits_of(const Context& context) {
  std::vector<std::string> caches;
  caches.reserve(context.caches.size());
  for (const Cache& cache : context.caches) caches.push_back(describe_cache(cache));
  const std::string_view cpu = context.field("weir_cpu");
  return {std::string(cpu.empty() ? context.field("cpu_model") : cpu),
          std::string(context.field("weir_architecture")),
          context.num_cpus > 0 ? io::cat(context.num_cpus, " CPUs") : "", io::join(caches, " ")};
}

// Fewer than the host has, under an affinity mask or a container's quota. Only weir-bench says.
std::optional<double> allowed_cpus(const Context& context) {
  const std::string_view last = io::trim(io::split(context.field("weir_topology"), ',').back());
  const auto count = io::parse_number(last.substr(0, last.find(" CPU")));
  if (!count.ok()) return std::nullopt;
  return std::min(*count, io::parse_number(context.field("weir_cpu_quota")).value_or(*count));
}

using Version = std::array<std::int64_t, 3>;

Version parse_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const auto parts = io::split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  Version version{};
  for (std::size_t i = 0; i < std::min(parts.size(), version.size()); ++i) {
    version[i] = io::parse_integer(parts[i]).value_or(0);
  }
  return version;
}

}  // namespace

std::string host_kind(const Context& context) {
  std::string kind;
  for (const std::string& trait : traits_of(context)) {
    if (!trait.empty()) kind += io::cat(kind.empty() ? "" : ", ", trait);
  }
  if (const auto allowed = allowed_cpus(context); allowed && *allowed < context.num_cpus) {
    kind += io::cat(", ", *allowed, " allowed");
  }
  return io::cat(kind.empty() ? "unknown host" : kind, is_emulated(context) ? ", emulated" : "");
}

bool is_emulated(const Context& context) {
  const std::string_view emulation = context.field("weir_emulation");
  return !emulation.empty() && emulation != "none";
}

std::optional<std::string> host_difference(const Context& a, const Context& b) {
  const auto first = traits_of(a);
  const auto second = traits_of(b);
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (!first[i].empty() && !second[i].empty() && first[i] != second[i]) {
      return io::cat(first[i], " against ", second[i]);
    }
  }
  if (const auto one = allowed_cpus(a), other = allowed_cpus(b); one && other && one != other) {
    return io::cat(*one, " allowed CPUs against ", *other);
  }
  return std::nullopt;
}

int thread_scaling(std::string_view library_version, std::string_view benchmark, int threads,
                   std::string_view metric) {
  if (threads <= 1) return 0;
  const Version version = parse_version(library_version);
  if (version < Version{1, 9, 0}) return 0;
  if (is_time(metric)) return 1;
  // Any counter may be a rate.
  if (version < Version{1, 9, 5}) return -1;
  return is_timed_by_cpu(benchmark) ? 1 : 0;
}

std::string obstacle_between(const Context& a, const Context& b, const Benchmark& benchmark,
                             std::string_view metric) {
  if (const auto difference = host_difference(a, b)) return "other hardware: " + *difference;
  if (is_emulated(a) || is_emulated(b)) return "emulation gives no timings";
  const auto scaling = [&](const Context& context) {
    return thread_scaling(context.field("library_version"), benchmark.name, benchmark.threads,
                          metric);
  };
  if (scaling(a) == scaling(b)) return {};
  return "these versions of Google Benchmark scale the results of threads differently";
}

}  // namespace weir::tool::results
