#include "tools/weir/formats/results/host.h"

#include <array>
#include <vector>

#include "tools/weir/base/io/strings.h"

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

}  // namespace

std::string host_kind(const Context& context) {
  std::string kind;
  for (const std::string& trait : traits_of(context)) {
    if (!trait.empty()) kind += io::cat(kind.empty() ? "" : ", ", trait);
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
  return std::nullopt;
}

}  // namespace weir::tool::results
