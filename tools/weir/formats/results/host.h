// The one rule for which results can be compared: those from one kind of host that is not emulated,
// with threads scaled alike. A kind is a CPU model, a CPU count, cache sizes and the number of CPUs
// that the run was allowed. The host's name is no part of it, and neither is the clock rate, which
// the library samples while it varies.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "tools/weir/formats/results/results.h"

namespace weir::tool::results {

// Such as "AMD EPYC 7763, 4 CPUs, L1d 32K L1i 32K L2 512K L3 32M".
std::string host_kind(const Context& context);

// For each kind, the fullest kind from which host_difference() does not tell it apart. One that
// fits several hosts stands for itself, as does a name that a user chose.
std::map<std::string, std::string> join_kinds(const std::set<std::string>& kinds);

// The times of an emulated run are no measurement.
inline constexpr std::string_view kEmulatedMark = ", emulated";  // Ends the kind of such a run.
bool is_emulated(const Context& context);
inline bool is_emulated_kind(std::string_view kind) { return kind.find("emulated") != kind.npos; }

// How two hosts differ, such as "2 CPUs against 4 CPUs", by what both files say. Unset if they do
// not.
std::optional<std::string> host_difference(const Context& a, const Context& b);

// With N of the library's threads, this version reports `metric` N to this power times as large as
// version 1.8 does. Files name their version since 1.8.4, so an empty one is older.
int thread_scaling(std::string_view library_version, std::string_view benchmark, int threads,
                   std::string_view metric);

// By what factor, up or down, the library's versions alone can move `metric` between two runs on
// one kind of host. Unset for other hosts, which can move it by anything.
std::optional<double> scaling_between(const Context& a, const Context& b,
                                      const Benchmark& benchmark, std::string_view metric);

// Why `metric` of `benchmark` does not mean the same in the two places, or nothing.
std::string obstacle_between(const Context& a, const Context& b, const Benchmark& benchmark,
                             std::string_view metric);

}  // namespace weir::tool::results
