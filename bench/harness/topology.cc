#include "bench/harness/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <thread>
#include <tuple>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "bench/harness/quota.h"

namespace weir::bench {
namespace {

using Machine = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap empty_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

Machine unloaded_machine() {
  hwloc_topology_t machine = nullptr;
  if (hwloc_topology_init(&machine) != 0) machine = nullptr;
  return {machine, hwloc_topology_destroy};
}

Machine load_this_machine() {
  Machine machine = unloaded_machine();
  if (machine == nullptr || hwloc_topology_load(machine.get()) != 0) {
    return {nullptr, hwloc_topology_destroy};
  }
  const Bitmap allowed = empty_bitmap();
  if (hwloc_get_cpubind(machine.get(), allowed.get(), HWLOC_CPUBIND_PROCESS) == 0) {
    hwloc_topology_restrict(machine.get(), allowed.get(), 0);
  }
  return machine;
}

// Null if hwloc cannot read this machine.
hwloc_topology_t this_machine() {
  static const Machine kMachine = load_this_machine();
  return kMachine.get();
}

// What hwloc says of one of its kinds of core. A figure that it does not give is 0.
struct HwlocKind {
  bool ranked = false;
  std::string design{};
  double capacity = 0;
  double megahertz = 0;
};

HwlocKind read_kind(hwloc_topology_t machine, unsigned index) {
  int rank = -1;
  unsigned count = 0;
  hwloc_info_s* infos = nullptr;
  hwloc_cpukinds_get_info(machine, index, nullptr, &rank, &count, &infos, 0);
  HwlocKind kind{.ranked = rank >= 0};
  for (const hwloc_info_s& info : std::span(infos, count)) {
    const std::string_view name = info.name;
    double figure = 0;
    if (name == "CoreType" || name == "CPUPart") kind.design += info.value;
    if (!absl::SimpleAtod(info.value, &figure)) continue;
    if (name == "LinuxCapacity") kind.capacity = figure;
    if (name == "FrequencyMaxMHz") kind.megahertz = figure;
  }
  return kind;
}

// hwloc parts equal cores over a few percent of capacity or frequency: a GB10's by 3%, and Intel's
// favoured ones by about 5%. Without any figure, its word stands.
bool are_alike(const HwlocKind& a, const HwlocKind& b) {
  const auto near = [](double x, double y) { return std::abs(x - y) <= std::max(x, y) / 10; };
  return a.design == b.design && (a.capacity > 0 || a.megahertz > 0) &&
         near(a.capacity, b.capacity) && near(a.megahertz, b.megahertz);
}

// Cpu::kind for each of hwloc's kinds, which it lists from the least powerful upwards, or unranked.
std::vector<unsigned> group_kinds(hwloc_topology_t machine) {
  std::vector<unsigned> groups(
      static_cast<std::size_t>(std::max(hwloc_cpukinds_get_nr(machine, 0), 0)));
  std::vector<HwlocKind> leaders;
  for (auto index = static_cast<unsigned>(groups.size()); index-- > 0;) {
    const HwlocKind kind = read_kind(machine, index);
    if (!kind.ranked) continue;
    if (leaders.empty() || !are_alike(leaders.back(), kind)) leaders.push_back(kind);
    groups[index] = static_cast<unsigned>(leaders.size() - 1);
  }
  return groups;
}

Cpu read_cpu(hwloc_topology_t machine, hwloc_obj_t unit, const std::vector<unsigned>& groups) {
  Cpu cpu{.id = unit->os_index, .core = unit->logical_index};
  // Going outwards, the last cache seen is the last level. Without one, the package stands in.
  hwloc_obj_t last_level = nullptr;
  for (hwloc_obj_t part = unit->parent; part != nullptr; part = part->parent) {
    if (part->type == HWLOC_OBJ_CORE) cpu.core = part->logical_index;
    if (part->type == HWLOC_OBJ_PACKAGE) cpu.package = part->logical_index;
    if (hwloc_obj_type_is_dcache(part->type) != 0) last_level = part;
  }
  cpu.cache = last_level == nullptr ? cpu.package
                                    : static_cast<unsigned>(hwloc_bitmap_first(last_level->cpuset));
  const int kind = hwloc_cpukinds_get_by_cpuset(machine, unit->cpuset, 0);
  if (kind >= 0) cpu.kind = groups[static_cast<std::size_t>(kind)];
  return cpu;
}

std::size_t count_distinct(const std::vector<Cpu>& cpus, unsigned Cpu::*part) {
  std::set<unsigned> seen;
  for (const Cpu& cpu : cpus) seen.insert(cpu.*part);
  return seen.size();
}

std::string relation_of(const Cpu& a, const Cpu& b) {
  if (a.core == b.core) return "smt";
  if (a.kind != b.kind) return "big-little";
  if (a.package != b.package) return "cross-socket";
  if (a.kind != 0) return "little";
  return a.cache == b.cache ? "shared-cache" : "cross-cache";
}

bool bind_thread(const std::vector<unsigned>& cpus) {
  const Bitmap set = empty_bitmap();
  for (const unsigned cpu : cpus) hwloc_bitmap_set(set.get(), cpu);
  return hwloc_set_cpubind(this_machine(), set.get(), HWLOC_CPUBIND_THREAD) == 0;
}

// Returns the CPUs that the thread had, or none if it could not be pinned.
std::vector<unsigned> pin_thread(unsigned cpu) {
  // With a made-up machine in its environment, hwloc binds nothing and reports success.
  if (this_machine() == nullptr || hwloc_topology_is_thissystem(this_machine()) == 0) return {};
  const Bitmap set = empty_bitmap();
  if (hwloc_get_cpubind(this_machine(), set.get(), HWLOC_CPUBIND_THREAD) != 0) return {};
  if (!bind_thread({cpu})) return {};
  std::vector<unsigned> previous;
  for (int id = hwloc_bitmap_first(set.get()); id >= 0; id = hwloc_bitmap_next(set.get(), id)) {
    previous.push_back(static_cast<unsigned>(id));
  }
  return previous;
}

void unpin_thread(const std::vector<unsigned>& previous) {
  if (!previous.empty()) bind_thread(previous);
}

// By kind of core. The rest of a team sleeps here while one thread measures, and disturbs nothing.
const std::map<unsigned, double>& work_rates() {
  static const std::map<unsigned, double> kRates = [] {
    std::map<unsigned, double> rates;
    for (const Cpu& cpu : Topology::host().cpus()) {
      if (rates.contains(cpu.kind)) continue;
      const std::vector<unsigned> previous = pin_thread(cpu.id);
      rates[cpu.kind] = ScopedWorkRate::measure();
      unpin_thread(previous);
    }
    return rates;
  }();
  return kRates;
}

// A CPU of a made-up machine counts as the host's first.
double work_rate_on(unsigned id) {
  const std::vector<Cpu>& cpus = Topology::host().cpus();
  const auto cpu = std::ranges::find(cpus, id, &Cpu::id);
  return work_rates().at((cpu == cpus.end() ? cpus.front() : *cpu).kind);
}

}  // namespace

Topology::Topology(std::vector<Cpu> cpus) : cpus_(std::move(cpus)) {
  std::map<unsigned, unsigned> seen_on_core;
  std::map<unsigned, unsigned> sibling_rank;
  for (const Cpu& cpu : cpus_) sibling_rank[cpu.id] = seen_on_core[cpu.core]++;
  const auto order = [&](const Cpu& cpu) {
    return std::tuple(sibling_rank[cpu.id], cpu.kind, cpu.package, cpu.cache, cpu.core);
  };
  std::sort(cpus_.begin(), cpus_.end(),
            [&](const Cpu& a, const Cpu& b) { return order(a) < order(b); });
}

const Topology& Topology::host() {
  static const Topology kHost =
      [] {
        if (this_machine() != nullptr) return from_hwloc(this_machine());
        std::vector<Cpu> cpus(std::max(1U, std::thread::hardware_concurrency()));
        for (unsigned i = 0; i < cpus.size(); ++i) cpus[i] = {.id = i, .core = i};
        return Topology(std::move(cpus));
      }()
          .with_quota(cpu_quota());
  return kHost;
}

absl::StatusOr<Topology> Topology::synthetic(const std::string& description) {
  const Machine machine = unloaded_machine();
  if (machine == nullptr || hwloc_topology_set_synthetic(machine.get(), description.c_str()) != 0 ||
      hwloc_topology_load(machine.get()) != 0) {
    return absl::InvalidArgumentError(absl::StrCat("not an hwloc topology: ", description));
  }
  return from_hwloc(machine.get());
}

Topology Topology::from_hwloc(hwloc_topology* machine) {
  std::vector<Cpu> cpus;
  const std::vector<unsigned> groups = group_kinds(machine);
  hwloc_obj_t unit = nullptr;
  while ((unit = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, unit)) != nullptr) {
    cpus.push_back(read_cpu(machine, unit, groups));
  }
  return Topology(std::move(cpus));
}

Topology Topology::with_quota(std::optional<double> quota) const {
  Topology limited = *this;
  limited.quota_ = quota;
  return limited;
}

bool Topology::oversubscribes(std::size_t threads) const {
  return threads > cpus_.size() || (quota_ && static_cast<double>(threads) > *quota_);
}

Placement Topology::place(std::size_t threads) const {
  Placement placement{.name = "default", .cpus = {}, .oversubscribed = oversubscribes(threads)};
  for (std::size_t i = 0; i < threads; ++i) placement.cpus.push_back(cpus_[i % cpus_.size()].id);
  return placement;
}

std::vector<Placement> Topology::pairs() const {
  std::vector<Placement> found;
  std::set<std::string> relations;
  for (std::size_t i = 0; i < cpus_.size(); ++i) {
    for (std::size_t j = i + 1; j < cpus_.size(); ++j) {
      std::string relation = relation_of(cpus_[i], cpus_[j]);
      if (!relations.insert(relation).second) continue;
      found.push_back({.name = std::move(relation),
                       .cpus = {cpus_[i].id, cpus_[j].id},
                       .oversubscribed = oversubscribes(2)});
    }
  }
  return found;
}

std::vector<std::size_t> Topology::thread_counts() const {
  std::set<std::size_t> counts{count_distinct(cpus_, &Cpu::core), cpus_.size()};
  for (std::size_t count = 1; count < cpus_.size(); count *= 2) counts.insert(count);
  return {counts.begin(), counts.end()};
}

std::string Topology::describe() const {
  const auto counted = [this](unsigned Cpu::*part, const char* noun) {
    const std::size_t count = count_distinct(cpus_, part);
    return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
  };
  const std::size_t kinds = count_distinct(cpus_, &Cpu::kind);
  return absl::StrCat(counted(&Cpu::package, "package"), ", ",
                      counted(&Cpu::cache, "last-level cache"), ", ", counted(&Cpu::core, "core"),
                      kinds > 1 ? absl::StrCat(" of ", kinds, " kinds") : "", ", ",
                      counted(&Cpu::id, "CPU"));
}

std::string describe(const Placement& placement) {
  return absl::StrCat(placement.cpus.size() == 1 ? "CPU " : "CPUs ",
                      absl::StrJoin(placement.cpus, ","),
                      placement.oversubscribed ? ", oversubscribed" : "");
}

void ScopedPin::prepare() { work_rates(); }

ScopedPin::ScopedPin(unsigned cpu) : work_rate_(work_rate_on(cpu)), previous_(pin_thread(cpu)) {}

ScopedPin::~ScopedPin() { unpin_thread(previous_); }

}  // namespace weir::bench
