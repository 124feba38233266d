// Made-up machines.
#pragma once

#include <hwloc.h>

#include <string>
#include <vector>

#include "bench/harness/topology.h"

namespace weir::bench {

inline Topology machine(const std::string& description) {
  return Topology::synthetic(description).value();
}

// One of hwloc's kinds of core. What is left empty, hwloc does not know.
struct CoreKind {
  std::string cpus;
  std::string capacity{};
  std::string megahertz{};
  std::string core_type{};
};

// `kinds` go from the least powerful upwards.
inline Topology machine(const std::string& description, std::vector<CoreKind> kinds) {
  hwloc_topology_t made = nullptr;
  hwloc_topology_init(&made);
  hwloc_topology_set_synthetic(made, description.c_str());
  hwloc_topology_load(made);
  hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
  int power = 0;
  std::string capacity = "LinuxCapacity";
  std::string megahertz = "FrequencyMaxMHz";
  std::string core_type = "CoreType";
  for (CoreKind& kind : kinds) {
    std::vector<hwloc_info_s> infos{{capacity.data(), kind.capacity.data()},
                                    {megahertz.data(), kind.megahertz.data()},
                                    {core_type.data(), kind.core_type.data()}};
    std::erase_if(infos, [](const hwloc_info_s& info) { return *info.value == '\0'; });
    hwloc_bitmap_list_sscanf(cpus, kind.cpus.c_str());
    hwloc_cpukinds_register(made, cpus, power++, static_cast<unsigned>(infos.size()), infos.data(),
                            0);
  }
  Topology topology = Topology::from_hwloc(made);
  hwloc_bitmap_free(cpus);
  hwloc_topology_destroy(made);
  return topology;
}

// As on many phones and boards, the little cores have the low numbers.
inline Topology four_little_and_two_big() {
  return machine("pack:1 l3:1 core:6 pu:1", {{"0-3"}, {"4-5"}});
}

}  // namespace weir::bench
