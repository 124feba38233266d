// Made-up machines.
#pragma once

#include <hwloc.h>

#include <string>

#include "bench/harness/topology.h"

namespace weir::bench {

inline Topology machine(const std::string& description) {
  return Topology::synthetic(description).value();
}

// As on many phones and boards, the little cores have the low numbers.
inline Topology four_little_and_two_big() {
  hwloc_topology_t made = nullptr;
  hwloc_topology_init(&made);
  hwloc_topology_set_synthetic(made, "pack:1 l3:1 core:6 pu:1");
  hwloc_topology_load(made);
  hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
  int power = 0;
  for (const char* kind : {"0-3", "4-5"}) {
    hwloc_bitmap_list_sscanf(cpus, kind);
    hwloc_cpukinds_register(made, cpus, power++, 0, nullptr, 0);
  }
  Topology topology = Topology::from_hwloc(made);
  hwloc_bitmap_free(cpus);
  hwloc_topology_destroy(made);
  return topology;
}

}  // namespace weir::bench
