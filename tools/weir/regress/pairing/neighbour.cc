#include "tools/weir/regress/pairing/neighbour.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <vector>

#include "tools/weir/base/io/status.h"

namespace weir::tool::gate {

absl::Status BusyNeighbour::start() {
  constexpr std::size_t kChurnedBytes = std::size_t{64} << 20;
  constexpr std::size_t kCacheLine = 64;
  std::vector<unsigned char> memory(kChurnedBytes);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) return io::errno_status("cannot start the busy neighbour", errno);
  if (pid_ > 0) return absl::OkStatus();
  volatile unsigned char* const bytes = memory.data();
  for (unsigned char pass = 0; getppid() == parent; ++pass) {
    for (std::size_t at = 0; at < kChurnedBytes; at += kCacheLine) bytes[at] = pass;
  }
  _exit(0);
}

BusyNeighbour::~BusyNeighbour() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace weir::tool::gate
