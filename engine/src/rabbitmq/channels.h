// What a Publisher and a Consumer hold.
#pragma once

#include <cstdint>
#include <memory>

#include "broker/unfinished_calls.h"
#include "rabbitmq/host.h"

namespace weir::rabbitmq::internal {

class alignas(weir::internal::kIsolationBytes) PublisherState {
 public:
  explicit PublisherState(std::shared_ptr<Host> host);
  PublisherState(const PublisherState&) = delete;
  PublisherState& operator=(const PublisherState&) = delete;
  ~PublisherState();

  // Names the queues in `outcome`, unless that is null.
  Confirm publish(const Publication& publication, Outcome* outcome);

 private:
  Lock lock_;  // Guards the rest, and lets its holder read the topology.
  const std::shared_ptr<Host> host_;
  std::uint64_t last_sequence_ = 0;
  Route route_;
  DeadLetters dead_;
  Sender sender_;
};

struct ConsumerState {
  ConsumerState(std::shared_ptr<Host> its_host, std::shared_ptr<QueueState> its_queue);
  ConsumerState(const ConsumerState&) = delete;
  ConsumerState& operator=(const ConsumerState&) = delete;
  ~ConsumerState();

  // Calls step(dead) under the queue's lock, and then forwards the dead letters.
  template <class Step>
  void run(const Step& step);
  void close();

  const std::shared_ptr<Host> host;
  const std::shared_ptr<QueueState> queue;
  Subscription subscription;
  weir::internal::UnfinishedCalls forwarding;
};

}  // namespace weir::rabbitmq::internal
