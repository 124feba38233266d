#include "tools/weir/results/host.h"

#include <array>
#include <vector>

#include "tools/weir/io/strings.h"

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
  return {std::string(context.field("cpu_model")), std::string(context.field("architecture")),
          context.num_cpus > 0 ? io::cat(context.num_cpus, " CPUs") : "",
          io::join(caches, " ")};
}

}  // namespace

std::string host_kind(const Context& context) {
  std::string kind;
  for (const std::string& trait : traits_of(context)) {
    if (!trait.empty()) kind += io::cat(kind.empty() ? "" : ", ", trait);
  }
  return kind.empty() ? "unknown host" : kind;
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
