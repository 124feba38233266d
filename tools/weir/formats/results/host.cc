#include "tools/weir/formats/results/host.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "tools/weir/base/io/strings.h"
#include "tools/weir/base/io/units.h"

namespace weir::tool::results {
namespace {

constexpr std::string_view kUnknownHost = "unknown host";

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

// Old versions of the library took Linux's "32K" for 32,000 bytes, and some also wrote every size a
// thousand times too large. No real first-level cache is a multiple of 1,000 bytes, or a megabyte.
std::string describe_caches(std::vector<Cache> caches) {
  const auto all = [&](bool (*holds)(std::uint64_t)) {
    return std::ranges::all_of(caches, holds, &Cache::bytes);
  };
  if (all([](std::uint64_t n) { return n % 1000 == 0 && (n == 0 || n >= 1'000'000); })) {
    for (Cache& cache : caches) cache.bytes /= 1000;
  }
  if (all([](std::uint64_t n) { return n % 1000 == 0; })) {
    for (Cache& cache : caches) cache.bytes = cache.bytes / 1000 * 1024;
  }
  std::vector<std::string> words;
  words.reserve(caches.size());
  for (const Cache& cache : caches) words.push_back(describe_cache(cache));
  return io::join(words, " ");
}

// The reverse of describe_cache(), for several. Unset if the text is anything else.
std::optional<std::vector<Cache>> parse_caches(std::string_view text) {
  const std::vector<std::string_view> words = io::split(text, ' ');
  if (words.size() % 2 != 0) return std::nullopt;
  std::vector<Cache> caches;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const std::string_view name = words[i];
    const std::string_view size = words[i + 1];
    const auto bytes =
        io::parse_bytes(io::cat(size, size.ends_with('K') || size.ends_with('M') ? "i" : ""));
    if (name.size() < 2 || !bytes.ok()) return std::nullopt;
    Cache& cache = caches.emplace_back(Cache{.level = name[1] - '0', .bytes = *bytes});
    if (name.ends_with('d')) cache.type = "Data";
    if (name.ends_with('i')) cache.type = "Instruction";
  }
  return caches;
}

// Fewer than the host has, under an affinity mask or a container's quota. Only weir-bench says.
std::optional<double> allowed_cpus(const Context& context) {
  const std::string_view last = io::trim(io::split(context.field("weir_topology"), ',').back());
  const auto count = io::parse_number(last.substr(0, last.find(" CPU")));
  if (!count.ok()) return std::nullopt;
  return std::min(*count, io::parse_number(context.field("weir_cpu_quota")).value_or(*count));
}

// The parts of a kind, each empty if the file does not give it.
enum Trait : std::uint8_t { kModel, kArchitecture, kCpus, kCaches, kAllowed, kTraitCount };
using Traits = std::array<std::string, kTraitCount>;

Traits traits_of(const Context& context) {
  const std::string_view cpu = context.field("weir_cpu");
  const std::optional<double> allowed = allowed_cpus(context);
  return {std::string(cpu.empty() ? context.field("cpu_model") : cpu),
          std::string(context.field("weir_architecture")),
          context.num_cpus > 0 ? io::cat(context.num_cpus, " CPUs") : "",
          describe_caches(context.caches), allowed ? io::cat(*allowed) : ""};
}

// The reverse of host_kind(). Unset for a name that a user chose.
std::optional<Traits> traits_of(std::string_view kind) {
  Traits traits;
  if (kind == kUnknownHost) return traits;
  std::vector<std::string> model;
  for (const std::string_view piece : io::split(kind, ',')) {
    const std::string_view part = io::trim(piece);
    if (part.ends_with(" CPUs")) {
      traits[kCpus] = part;
    } else if (part.ends_with(" allowed")) {
      traits[kAllowed] = part.substr(0, part.find(' '));
    } else if (part.starts_with('L') && part.find_first_of("0123456789") == 1) {
      // A history may hold sizes as an old library gave them.
      const auto caches = parse_caches(part);
      traits[kCaches] = caches ? describe_caches(*caches) : std::string(part);
    } else if (part == "x86_64" || part == "aarch64") {
      traits[kArchitecture] = part;
    } else {
      model.emplace_back(piece);
    }
  }
  if (traits[kCpus].empty()) return std::nullopt;
  traits[kModel] = io::join(model, ",");
  // Results that name their architecture are weir's, whose kind says so if any CPU was withheld.
  if (traits[kAllowed].empty() && !traits[kArchitecture].empty()) {
    traits[kAllowed] = traits[kCpus].substr(0, traits[kCpus].find(' '));
  }
  return traits;
}

std::optional<std::string> difference_of(const Traits& a, const Traits& b) {
  for (std::size_t i = 0; i < kTraitCount; ++i) {
    if (a[i].empty() || b[i].empty() || a[i] == b[i]) continue;
    return io::cat(a[i], i == kAllowed ? " allowed CPUs" : "", " against ", b[i]);
  }
  return std::nullopt;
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
  Traits traits = traits_of(context);
  const std::optional<double> allowed = allowed_cpus(context);
  traits[kAllowed] = allowed && *allowed < context.num_cpus ? traits[kAllowed] + " allowed" : "";
  std::string kind;
  for (const std::string& trait : traits) {
    if (!trait.empty()) kind += io::cat(kind.empty() ? "" : ", ", trait);
  }
  return io::cat(kind.empty() ? kUnknownHost : kind, is_emulated(context) ? kEmulatedMark : "");
}

std::map<std::string, std::string> join_kinds(const std::set<std::string>& kinds) {
  constexpr std::size_t kMostHosts = 1000;  // Each kind is held against each host.
  using Host = std::pair<std::string, Traits>;
  std::map<std::string, std::string> joined;
  std::vector<Host> described;
  for (const std::string& kind : kinds) {
    joined[kind] = kind;
    const std::optional<Traits> traits = traits_of(kind);
    if (traits && !is_emulated_kind(kind)) described.emplace_back(kind, *traits);
  }
  if (described.size() > kMostHosts) return joined;
  std::ranges::stable_sort(described, {},
                           [](const Host& host) { return std::ranges::count(host.second, ""); });
  std::vector<Host> hosts;
  for (const Host& next : described) {
    const auto fits = [&](const Host& host) { return !difference_of(host.second, next.second); };
    const auto host = std::ranges::find_if(hosts, fits);
    if (host == hosts.end()) {
      hosts.push_back(next);
    } else if (std::none_of(host + 1, hosts.end(), fits)) {
      joined[next.first] = host->first;
      for (std::size_t i = 0; i < kTraitCount; ++i) {
        if (host->second[i].empty()) host->second[i] = next.second[i];
      }
    }
  }
  return joined;
}

bool is_emulated(const Context& context) {
  const std::string_view emulation = context.field("weir_emulation");
  return !emulation.empty() && emulation != "none";
}

std::optional<std::string> host_difference(const Context& a, const Context& b) {
  return difference_of(traits_of(a), traits_of(b));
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

std::optional<double> scaling_between(const Context& a, const Context& b,
                                      const Benchmark& benchmark, std::string_view metric) {
  if (host_difference(a, b) || is_emulated(a) || is_emulated(b)) return std::nullopt;
  const auto scaling = [&](const Context& context) {
    return thread_scaling(context.field("library_version"), benchmark.name, benchmark.threads,
                          metric);
  };
  return std::pow(benchmark.threads, std::abs(scaling(a) - scaling(b)));
}

std::string obstacle_between(const Context& a, const Context& b, const Benchmark& benchmark,
                             std::string_view metric) {
  if (const auto difference = host_difference(a, b)) return "other hardware: " + *difference;
  const std::optional<double> scaling = scaling_between(a, b, benchmark, metric);
  if (!scaling) return "emulation gives no timings";
  if (*scaling == 1) return {};
  return "these versions of Google Benchmark scale the results of threads differently";
}

}  // namespace weir::tool::results
