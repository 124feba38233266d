#include "tools/weir/base/io/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace weir::tool::io {
namespace {

std::atomic<int> open_scopes{0};
std::atomic<int> stop_signal{0};
std::atomic<pid_t> child_group{0};

void on_stop_signal(int signal) {
  const int earlier = stop_signal.exchange(signal);
  // Supervisors often send SIGTERM twice, to the process and to its group.
  if (open_scopes > 0 && (earlier == 0 || signal != SIGINT)) return;
  if (const pid_t group = child_group; group > 0) ::kill(-group, SIGKILL);
  ::_exit(128 + signal);
}

}  // namespace

InterruptScope::InterruptScope() { ++open_scopes; }
InterruptScope::~InterruptScope() { --open_scopes; }

bool interrupted() { return interrupting_signal() != 0; }

// Relaxed: the flag publishes nothing else.
int interrupting_signal() { return stop_signal.load(std::memory_order_relaxed); }

void install_interrupt_handlers() {
  stop_signal = 0;
  struct sigaction action {};
  action.sa_handler = on_stop_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    ::sigaction(signal, nullptr, &before);
    const bool under_nohup = signal == SIGHUP && before.sa_handler == SIG_IGN;
    if (!under_nohup) ::sigaction(signal, &action, nullptr);
  }
}

void internal::set_child_group(pid_t group) { child_group = group; }

}  // namespace weir::tool::io
