#include "tools/weir/report/benchmarks/queue_name.h"

#include <array>
#include <utility>

#include "tools/weir/report/page/typeset.h"

namespace weir::tool::report {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 12> kLibraryNames{{
    {"weir", "weir::Queue"},
    {"weir-lanes", "weir::LaneQueue"},
    {"weir-flows", "weir::FlowQueue"},
    {"weir-records", "weir::RecordQueue"},
    {"weir-shards", "weir::ShardedQueue"},
    {"std-mutex", "std::mutex"},
    {"absl-mutex", "absl::Mutex"},
    {"spinlock", "a spinlock"},
    {"vyukov", "xenium"},
    {"atomic-queue", "atomic_queue"},
    {"boost", "Boost.Lockfree"},
    {"tbb", "oneTBB"},
}};

}  // namespace

std::string queue_in_words(const results::Rival& rival) {
  for (const auto& [library, words] : kLibraryNames) {
    if (library == rival.guarantees.library) return std::string(words);
  }
  return brief(rival.guarantees.library);
}

bool can_be_taken(const results::Rival& rival) {
  return rival.guarantees.role != bench::Role::kReference && rival.guarantees.library != "spinlock";
}

bool is_wrapped(const results::Rival& rival) {
  return rival.guarantees.role == bench::Role::kPeer &&
         rival.guarantees.lacks.starts_with("truthful empty");
}

}  // namespace weir::tool::report
