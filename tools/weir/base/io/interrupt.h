// Ctrl-C, and the other requests to stop: SIGTERM and SIGHUP.
//
// By default they end the program at once, with 128 plus the signal's number (130 for Ctrl-C).
// While an InterruptScope lives they only set a flag, so that work can stop and save what
// finished; the program then exits with the same code. A second Ctrl-C always ends it at once.
#pragma once

#include <sys/types.h>

namespace weir::tool::io {

class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();
};

// One relaxed load; any thread may poll it.
bool interrupted();

// The signal that asked to stop, or 0.
int interrupting_signal();

// cli::run_program calls this.
void install_interrupt_handlers();

namespace internal {

// The process group to kill should the program end at once, or 0.
void set_child_group(pid_t group);

}  // namespace internal
}  // namespace weir::tool::io
