#include "bench/workload/resident.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#if defined(__GLIBC__)
#include <malloc.h>
#endif

namespace weir::bench {
namespace {

std::uint64_t system_value(int name) {
  return static_cast<std::uint64_t>(std::max(::sysconf(name), 0L));
}

}  // namespace

std::uint64_t resident_bytes() {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::uint64_t from_files = 0;  // Such as the program's code, as it is first run.
  std::ifstream("/proc/self/statm") >> mapped >> resident >> from_files;
  return (resident - std::min(resident, from_files)) * system_value(_SC_PAGESIZE);
}

std::uint64_t physical_memory_bytes() {
  return system_value(_SC_PHYS_PAGES) * system_value(_SC_PAGESIZE);
}

void release_free_memory() {
#if defined(__GLIBC__)
  ::malloc_trim(0);
#endif
}

}  // namespace weir::bench
