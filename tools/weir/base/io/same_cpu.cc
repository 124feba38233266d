#include "tools/weir/base/io/same_cpu.h"

#include <sched.h>

#include <cstddef>
#include <optional>

namespace weir::tool::io {
namespace {

thread_local std::optional<cpu_set_t> cpus_before_scope;

}  // namespace

SameCpuScope::SameCpuScope() {
  cpu_set_t all;
  if (cpus_before_scope || ::sched_getaffinity(0, sizeof all, &all) != 0) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
  holds_ = ::sched_setaffinity(0, sizeof one, &one) == 0;
  if (holds_) cpus_before_scope = all;
}

SameCpuScope::~SameCpuScope() {
  if (holds_) allow_all_cpus();
}

void allow_all_cpus() {
  if (cpus_before_scope) ::sched_setaffinity(0, sizeof(cpu_set_t), &*cpus_before_scope);
  cpus_before_scope.reset();
}

}  // namespace weir::tool::io
