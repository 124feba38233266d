// A started program: the leader of a new process group, with pipes from its two outputs.
#pragma once

#include <sys/types.h>

#include "tools/weir/base/io/internal/descriptor.h"
#include "tools/weir/base/io/process.h"

namespace weir::tool::io::internal {

class Child {
 public:
  Child() = default;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  absl::Status start(const ProcessOptions& options);

  Descriptor& output() { return output_; }
  Descriptor& errors() { return errors_; }

  // Leaves it unreaped, so that its number still names its group and no other.
  bool has_ended() const;
  void signal_group(int signal) const;
  // Kills what is left of the group, and returns the leader's wait status.
  int finish();

 private:
  bool start_guard();
  void stop_guard();

  pid_t pid_ = 0;
  pid_t guard_ = 0;
  bool leads_session_ = false;  // Then all of the session counts as its group.
  Descriptor lifeline_;         // The guard acts when this closes.
  Descriptor output_;
  Descriptor errors_;
};

}  // namespace weir::tool::io::internal
